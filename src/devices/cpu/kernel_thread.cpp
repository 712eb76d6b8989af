#include "devices/cpu/kernel_thread.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>

#include "runtime/base/error.h"
#include "runtime/host/host_memory.h"
#include "runtime/host/threads.h"
#include "support/per_thread.h"
#include "support/settings.h"

namespace heddle::cpu {
namespace {

constexpr size_t kSignalStackBytes = size_t{256} << 10;
/// Address space only. A large frame must not step over it.
constexpr size_t kGuardBytes = by_address_space(16, 4) << 20;
constexpr size_t kStackBytes = by_address_space(16, 4) << 20;
constexpr size_t kUsualStackBytes = size_t{32} << 10;
constexpr size_t kAllStackBytes = kSignalStackBytes + kGuardBytes + kStackBytes;
constexpr size_t kArenaUnit = size_t{1} << 20;
constexpr size_t kLargestKeptArena = by_address_space(64, 4) << 20;

char* reserve(size_t size, int protection) {
  void* memory = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, CL_OUT_OF_RESOURCES, "the host has no room for {} bytes of private memory", size);
  return static_cast<char*>(memory);
}

}  // namespace

KernelThread& KernelThread::get() { return per_thread<KernelThread>(); }

KernelThread::KernelThread() : stacks_(reserve(kAllStackBytes, PROT_READ | PROT_WRITE)) {
  mprotect(stacks_ + kSignalStackBytes, kGuardBytes, PROT_NONE);
  // A masked load from a page that was never touched does not bring it in, and is slow each time.
  std::ranges::fill(stack().last(kUsualStackBytes), 0);
  stack_t existing{};
  if (settings::kCatchFaults.enabled() && sigaltstack(nullptr, &existing) == 0 && (existing.ss_flags & SS_DISABLE)) {
    const stack_t own{.ss_sp = stacks_, .ss_size = kSignalStackBytes};
    sigaltstack(&own, nullptr);
  }
  pthread_attr_t attributes;
  if (is_own_thread() || pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* begin = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &begin, &size);
  pthread_attr_destroy(&attributes);
  own_stack_begin_ = reinterpret_cast<uintptr_t>(begin);
  own_stack_end_ = own_stack_begin_ + size;
}

KernelThread::~KernelThread() {
  stack_t existing{};
  if (sigaltstack(nullptr, &existing) == 0 && existing.ss_sp == stacks_) {
    const stack_t none{.ss_flags = SS_DISABLE};
    sigaltstack(&none, nullptr);
  }
  munmap(stacks_, kAllStackBytes);
  if (arena_) munmap(arena_, arena_size_ + kArenaUnit);
}

char* KernelThread::arena(size_t size) {
  if (arena_ && size <= arena_size_) return arena_;
  // The closed end turns an overrun into a fault, not into damage to whatever lies next.
  size = (size + HostMemory::kSlack + kArenaUnit) / kArenaUnit * kArenaUnit;
  char* larger = reserve(size + kArenaUnit, PROT_READ | PROT_WRITE);
  mprotect(larger + size, kArenaUnit, PROT_NONE);
  if (arena_) munmap(arena_, arena_size_ + kArenaUnit);
  arena_size_ = size;
  return arena_ = larger;
}

void KernelThread::trim() {
  if (arena_size_ > kLargestKeptArena)
    munmap(std::exchange(arena_, nullptr), std::exchange(arena_size_, 0) + kArenaUnit);
}

std::span<char> KernelThread::stack() const { return {stacks_ + kSignalStackBytes + kGuardBytes, kStackBytes}; }

bool KernelThread::has_room_for(uint64_t bytes) const {
  constexpr uint64_t kMargin = 64 << 10;  // For the runtime's services, and the host's signal handlers.
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here < own_stack_end_ && here > own_stack_begin_ + kMargin && here - own_stack_begin_ - kMargin > bytes;
}

Fault KernelThread::explain(Fault fault) const {
  fault.overflowed_stack = fault.address - reinterpret_cast<uint64_t>(stacks_ + kSignalStackBytes) < kGuardBytes;
  return fault;
}

}  // namespace heddle::cpu
