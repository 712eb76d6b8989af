#include "runtime/memory/storage.h"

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

size_t Storage::copy_on(Device* device) const {
  if (!device || device->properties().uses_host_memory) return 0;
  size_t index = 0;
  while (index < replicas_.size() && replicas_[index].device.get() != device) ++index;
  return index + 1;
}

std::map<uint64_t, Storage::Copies>::iterator Storage::split(uint64_t offset) {
  return newest_.try_emplace(offset, std::prev(newest_.upper_bound(offset))->second).first;
}

bool Storage::is_current(Device* device, uint64_t offset, uint64_t size) {
  if (only_host_) return true;
  const std::lock_guard lock(mutex_);
  const Copies wanted = Copies{1} << copy_on(device);
  for (auto run = std::prev(newest_.upper_bound(offset)); run->first < offset + size; ++run)
    if (run->second && !(run->second & wanted)) return false;
  return true;
}

uint64_t Storage::migrate(Device* device, uint64_t offset, uint64_t size, Access access) {
  const std::lock_guard lock(mutex_);
  const size_t copy = copy_on(device);
  if (copy > replicas_.size()) {
    replicas_.reserve(copy);
    replicas_.push_back({device, device->allocate(size_)});
  }
  const uint64_t base = copy ? replicas_[copy - 1].address : reinterpret_cast<uint64_t>(host_);
  const Copies wanted = Copies{1} << copy;
  const auto first = split(offset);
  const auto end = split(offset + size);
  for (auto run = first; run != end; ++run) {
    auto& [start, copies] = *run;
    const uint64_t length = std::next(run)->first - start;
    if (copies && !(copies & wanted) && access != Access::Overwrite) {
      if (!(copies & 1)) {
        const Replica& source = replicas_[std::countr_zero(copies) - 1];
        source.device->download(host_ + start, source.address + start, length);
        copies |= 1;
      }
      if (copy) device->upload(base + start, host_ + start, length);
      copies |= wanted;
    }
    if (access != Access::Read) copies = wanted;
  }
  for (auto run = first; run->first < size_ && run->first <= offset + size;)
    run = run != newest_.begin() && std::prev(run)->second == run->second ? newest_.erase(run) : std::next(run);
  return base + offset;
}

}  // namespace heddle
