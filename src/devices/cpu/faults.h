#pragma once
#include <cstdint>

namespace heddle::cpu {

struct Fault {
  int signal = 0;
  uint64_t address = 0;
  bool overflowed_stack = false;
};

/// Puts Heddle's signal handlers in front of the host's, unless they are there or HEDDLE_CATCH_FAULTS is off. They
/// pass on every signal that is not a fault inside a FaultScope.
void catch_faults();

/// While one exists, a fault on this thread abandons the heddle_call_on_stack() that was given `caller_stack`.
struct FaultScope {
  FaultScope();
  FaultScope(const FaultScope&) = delete;
  ~FaultScope();

  void* caller_stack = nullptr;
  Fault fault;
};

}  // namespace heddle::cpu
