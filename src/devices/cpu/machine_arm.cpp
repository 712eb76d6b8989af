#include "devices/cpu/machine.h"

#ifdef __arm__
#include <ucontext.h>

// The frame pointer links the two stacks, so that debuggers and profilers can walk from a kernel to its caller.
// An entry point takes its launch, its arguments and its first group in registers, and the rest on the stack.
__asm__(R"(
  .pushsection .text
  .globl heddle_call_on_stack, heddle_call_abandoned
  .hidden heddle_call_on_stack, heddle_call_abandoned
  .type heddle_call_on_stack, %function
  .type heddle_call_abandoned, %function
  .fpu vfpv3-d16
  .arm
  .p2align 2
heddle_call_on_stack:
  .fnstart
  .save {r3-r11, lr}
  push {r3-r11, lr}
  .vsave {d8-d15}
  vpush {d8-d15}
  .setfp r11, sp
  mov r11, sp
  str r11, [r3]
  cmp r1, #0
  moveq r11, r2
  beq 1f
  cmp r2, #0
  movne sp, r2
  mov r12, r1
  ldrd r4, r5, [r0, #24]
  ldr r6, [r0, #32]
  ldr r7, [r0, #40]
  push {r4-r7}
  ldrd r2, r3, [r0, #16]
  ldr r1, [r0, #8]
  ldr r0, [r0]
  blx r12
1:
  mov r0, #0
heddle_call_abandoned:
  mov sp, r11
  vpop {d8-d15}
  pop {r3-r11, pc}
  .fnend
  .size heddle_call_on_stack, . - heddle_call_on_stack
  .popsection
)");

namespace heddle::cpu {

extern "C" void heddle_call_abandoned();

Interruption interruption_of(const void* signal_context) {
  const mcontext_t& registers = static_cast<const ucontext_t*>(signal_context)->uc_mcontext;
  return {registers.arm_pc, reinterpret_cast<const uintptr_t*>(registers.arm_sp), registers.arm_lr};
}

void abandon_call(void* signal_context, void* caller_stack) {
  // The fault may have come in Thumb code, such as the C library's, and within a conditional block of it.
  constexpr uint32_t kThumbState = 0x0600FC20;
  mcontext_t& registers = static_cast<ucontext_t*>(signal_context)->uc_mcontext;
  registers.arm_cpsr &= ~kThumbState;
  registers.arm_pc = reinterpret_cast<uintptr_t>(&heddle_call_abandoned);
  registers.arm_sp = registers.arm_fp = reinterpret_cast<uintptr_t>(caller_stack);
  registers.arm_r0 = 1;
}

// NEON has only the default NaN, and always flushes. These make scalar instructions agree with it.
constexpr uint32_t kDefaultNan = 1 << 25, kFlushToZero = 1 << 24;

DefaultFloatModes::DefaultFloatModes(bool flushes_subnormals) : control_(__builtin_arm_get_fpscr()) {
  __builtin_arm_set_fpscr(flushes_subnormals ? kDefaultNan | kFlushToZero : 0);
}

DefaultFloatModes::~DefaultFloatModes() { __builtin_arm_set_fpscr(control_); }

}  // namespace heddle::cpu
#endif
