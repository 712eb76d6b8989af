#pragma once
#include <optional>

#include "devices/cpu/cpu_kernel.h"
#include "devices/cpu/fibers.h"
#include "devices/cpu/kernel_thread.h"
#include "runtime/host/threads.h"

namespace heddle::cpu {

/// Calls a launch's code for some of its groups, on the thread that made it.
class GroupRunner {
 public:
  /// Throws Error.
  GroupRunner(const KernelLaunch& launch, const protocol::Launch& description, const char* arguments);
  GroupRunner(const GroupRunner&) = delete;
  ~GroupRunner() { thread_.trim(); }

  /// Runs groups [first, end). Throws Error if the kernel faults.
  void run(protocol::EntryPoint entry, uint64_t first, uint64_t end);

 private:
  EntryWords words(uint64_t first, uint64_t end) const;
  /// These are false after a fault.
  bool run_in_fibers(protocol::EntryPoint entry, uint64_t group, FaultScope& scope);
  bool run_reference(protocol::EntryPoint entry, uint64_t group, FaultScope& scope);

  const KernelLaunch& launch_;
  const protocol::KernelCode& code_;
  const protocol::Launch* description_;
  std::optional<protocol::Launch> with_fibers_;
  const char* arguments_;
  KernelThread& thread_ = KernelThread::get();
  char* local_;
  /// A garbage collector stops the host's threads with a signal, and scans from their stack pointers. So such a thread
  /// stays on its own stack if it can, and otherwise takes no signal.
  bool stays_on_own_stack_ = false;
  std::optional<FaultSignalsOpen> signals_;
};

}  // namespace heddle::cpu
