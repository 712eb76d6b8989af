#pragma once
#include <cstdint>

#include "runtime/programs/launch.h"

namespace heddle::cpu {

struct Fault {
  int signal = 0;
  uint64_t address = 0;
  bool overflowed_stack = false;
};

/// Puts Heddle's signal handlers in front of the host's, unless they are there or HEDDLE_CATCH_FAULTS is off. They
/// pass on every signal that is not a fault inside a FaultScope, and faults on pages of the arguments that the host has
/// protected, as garbage collectors do.
void catch_faults();

/// While one exists, a fault on this thread abandons the heddle_call_on_stack() that was given `caller_stack`.
struct FaultScope {
  explicit FaultScope(const KernelLaunch& launch);
  FaultScope(const FaultScope&) = delete;
  ~FaultScope();

  const KernelLaunch& launch;
  void* caller_stack = nullptr;
  unsigned repeats = 0;  ///< Of a fault that the host's handler was given.
  Fault fault;
};

}  // namespace heddle::cpu
