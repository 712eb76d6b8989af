#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>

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

  /// Calls the entry point on this thread's kernel stack, in the floating-point modes that OpenCL C demands.
  std::optional<Fault> call(protocol::EntryPoint entry, const protocol::Launch& launch, const void* arguments,
                            uint64_t first, uint64_t end, void* local, void* scratch);

 private:
  char* stacks_ = nullptr;  ///< A signal stack, a guard, and the kernel stack.
  char* arena_ = nullptr;
  size_t arena_size_ = 0;
};

}  // namespace heddle::cpu
