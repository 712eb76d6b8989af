#include "runtime/storage.h"

#include <bit>

namespace heddle {

Storage::Storage(uint64_t size, void* host, bool only_host)
    : size_(size),
      only_host_(only_host),
      owned_(host ? HostMemory() : HostMemory(size)),
      host_(host ? static_cast<char*>(host) : owned_.data()) {
  if (!only_host) newest_ = {{0, host ? 1 : 0}, {size, 0}};
}

Storage::~Storage() {
  for (const Replica& replica : replicas_) replica.device->free(replica.address);
}

size_t Storage::place_of(Device* device) const {
  if (!device || device->properties().uses_host_memory) return 0;
  size_t index = 0;
  while (index < replicas_.size() && replicas_[index].device.get() != device) ++index;
  return index + 1;
}

std::map<uint64_t, Storage::Places>::iterator Storage::split(uint64_t offset) {
  return newest_.try_emplace(offset, std::prev(newest_.upper_bound(offset))->second).first;
}

bool Storage::is_current(Device* device, uint64_t offset, uint64_t size) {
  if (only_host_) return true;
  const std::lock_guard lock(mutex_);
  const Places wanted = Places{1} << place_of(device);
  for (auto run = std::prev(newest_.upper_bound(offset)); run->first < offset + size; ++run)
    if (run->second && !(run->second & wanted)) return false;
  return true;
}

uint64_t Storage::migrate(Device* device, uint64_t offset, uint64_t size, Access access) {
  const std::lock_guard lock(mutex_);
  const size_t place = place_of(device);
  if (place > replicas_.size()) {
    replicas_.reserve(place);
    replicas_.push_back({device, device->allocate(size_)});
  }
  const uint64_t base = place ? replicas_[place - 1].address : reinterpret_cast<uint64_t>(host_);
  const Places wanted = Places{1} << place;
  const auto first = split(offset);
  const auto end = split(offset + size);
  for (auto run = first; run != end; ++run) {
    auto& [start, places] = *run;
    const uint64_t length = std::next(run)->first - start;
    if (places && !(places & wanted) && access != Access::Overwrite) {
      if (!(places & 1)) {
        const Replica& source = replicas_[std::countr_zero(places) - 1];
        source.device->download(host_ + start, source.address + start, length);
        places |= 1;
      }
      if (place) device->upload(base + start, host_ + start, length);
      places |= wanted;
    }
    if (access != Access::Read) places = wanted;
  }
  for (auto run = first; run->first < size_ && run->first <= offset + size;)
    run = run != newest_.begin() && std::prev(run)->second == run->second ? newest_.erase(run) : std::next(run);
  return base + offset;
}

}  // namespace heddle
