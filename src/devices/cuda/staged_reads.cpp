#include "devices/cuda/staged_reads.h"

#include <algorithm>
#include <cstring>

#include "runtime/commands/transfer.h"

namespace heddle::cuda {
namespace {

constexpr size_t kSlotsAtOnce = 8;  // Pinning takes time, and most programs have one read under way.
constexpr size_t kMostSlots = 256;

}  // namespace

bool StagedReads::add_slots() {
  void* block = nullptr;
  if (reads_.size() >= kMostSlots ||
      driver().allocate_pinned(&block, kSlotsAtOnce * Copy::kMostStreamedBytes, 0) != Result::kSuccess)
    return false;
  for (size_t i = 0; i < kSlotsAtOnce; ++i) {
    Slot slot{static_cast<char*>(block) + i * Copy::kMostStreamedBytes};
    Session::check(driver().create_event(&slot.filled, kEventWithoutTiming), "create an event");
    idle_.push_back(slot);
  }
  return true;
}

bool StagedReads::start(char* host, uint64_t address, uint64_t size, StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  if (idle_.empty() && !add_slots()) return false;
  const Slot slot = idle_.back();
  Session::check(driver().copy(reinterpret_cast<uint64_t>(slot.bytes), address, size, stream), "transfer memory");
  Session::check(driver().record_event(slot.filled, stream), "transfer memory");
  reads_.push_back({slot, host, size});
  idle_.pop_back();
  return true;
}

bool StagedReads::will_write(const char* host, uint64_t size) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(reads_,
                             [&](const Read& read) { return read.host < host + size && host < read.host + read.size; });
}

void StagedReads::deliver() {
  const std::lock_guard lock(mutex_);
  // Newest first, so that no read is found finished without those that ran before it.
  for (size_t i = reads_.size(); i-- > 0;) reads_[i].result = driver().query_event(reads_[i].slot.filled);
  for (const Read& read : reads_) {
    if (read.result == Result::kSuccess) std::memcpy(read.host, read.slot.bytes, read.size);
    if (read.result != Result::kNotReady) idle_.push_back(read.slot);
  }
  std::erase_if(reads_, [](const Read& read) { return read.result != Result::kNotReady; });
}

}  // namespace heddle::cuda
