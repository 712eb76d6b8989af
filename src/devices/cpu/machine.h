#pragma once
#include <cstddef>
#include <cstdint>

#include "protocol/launch_abi.h"

/// What running a kernel takes that differs between instruction sets.
namespace heddle::cpu {

/// Calls `entry` with six arguments on the stack that ends at `top`, or on this one if that is NULL. While it runs,
/// `*caller_stack` is what abandon_call() needs. True if the call was abandoned.
/// With no `entry`, `top` is the `*caller_stack` of another call, on any stack, and that call returns false instead.
extern "C" bool heddle_call_on_stack(const uint64_t* arguments, protocol::EntryPoint entry, void* top,
                                     void** caller_stack);

/// How much of such a call's frame lies below its `*caller_stack`, at most.
inline constexpr size_t kSavedBelowFrame = 64;

/// For a signal handler, with its context: on return from the handler, heddle_call_on_stack() returns true.
void abandon_call(void* signal_context, void* caller_stack);

/// Where a signal interrupted its thread.
struct Interruption {
  uintptr_t instruction;
  const uintptr_t* stack;
  uintptr_t link;  ///< The register that holds a return address, or 0 if there is none.
};
Interruption interruption_of(const void* signal_context);

/// Rounds to nearest and traps nothing. Afterwards the thread has its own modes and flags again.
class DefaultFloatModes {
 public:
  /// See KernelCode::flushes_subnormals, which only code for 32-bit ARM has.
  explicit DefaultFloatModes(bool flushes_subnormals);
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes();

 private:
  uint64_t control_ = 0;
  [[maybe_unused]] uint64_t flags_ = 0;
};

}  // namespace heddle::cpu
