#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

#include "devices/cpu/faults.h"
#include "protocol/launch_abi.h"

namespace heddle::cpu {

/// What a thread, a worker or one of the host's, needs to run kernels: a stack, an arena, and a way back from a fault.
class KernelThread {
 public:
  static KernelThread& get();

  /// Throws Error.
  KernelThread();
  KernelThread(const KernelThread&) = delete;
  ~KernelThread();

  /// At least `size` bytes, page-aligned, until the next call. Throws Error.
  char* arena(size_t size);
  /// Gives back an arena that one unusual kernel made very large.
  void trim();

  /// The stack that is kept for kernels.
  std::span<char> stack() const;
  /// Whether the stack that the thread is on has room for a kernel that needs `bytes`.
  bool has_room_for(uint64_t bytes) const;
  Fault explain(Fault fault) const;

 private:
  char* stacks_ = nullptr;                             ///< A signal stack, a guard, and the kernel stack.
  uintptr_t own_stack_begin_ = 0, own_stack_end_ = 0;  ///< Of one of the host's threads.
  char* arena_ = nullptr;
  size_t arena_size_ = 0;
};

}  // namespace heddle::cpu
