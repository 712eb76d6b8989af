#include "devices/cpu/machine.h"

#ifdef __aarch64__
#include <ucontext.h>

// The frame pointer links the two stacks, so that debuggers and profilers can walk from a kernel to its caller.
__asm__(R"(
  .pushsection .text
  .globl heddle_call_on_stack, heddle_call_abandoned
  .hidden heddle_call_on_stack, heddle_call_abandoned
  .type heddle_call_on_stack, %function
  .p2align 2
heddle_call_on_stack:
  .cfi_startproc
  stp x29, x30, [sp, #-160]!
  mov x29, sp
  .cfi_def_cfa x29, 160
  .cfi_offset x29, -160
  .cfi_offset x30, -152
  stp x19, x20, [sp, #16]
  stp x21, x22, [sp, #32]
  stp x23, x24, [sp, #48]
  stp x25, x26, [sp, #64]
  stp x27, x28, [sp, #80]
  stp d8, d9, [sp, #96]
  stp d10, d11, [sp, #112]
  stp d12, d13, [sp, #128]
  stp d14, d15, [sp, #144]
  str x29, [x3]
  cmp x1, #0
  csel x29, x2, x29, eq
  b.eq 1f
  cbz x2, 2f
  mov sp, x2
2:
  mov x9, x1
  ldp x4, x5, [x0, #32]
  ldp x2, x3, [x0, #16]
  ldp x0, x1, [x0]
  blr x9
1:
  mov w0, #0
heddle_call_abandoned:
  mov sp, x29
  ldp x19, x20, [sp, #16]
  ldp x21, x22, [sp, #32]
  ldp x23, x24, [sp, #48]
  ldp x25, x26, [sp, #64]
  ldp x27, x28, [sp, #80]
  ldp d8, d9, [sp, #96]
  ldp d10, d11, [sp, #112]
  ldp d12, d13, [sp, #128]
  ldp d14, d15, [sp, #144]
  ldp x29, x30, [sp], #160
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size heddle_call_on_stack, . - heddle_call_on_stack
  .popsection
)");

namespace heddle::cpu {

extern "C" void heddle_call_abandoned();

Interruption interruption_of(const void* signal_context) {
  const mcontext_t& registers = static_cast<const ucontext_t*>(signal_context)->uc_mcontext;
  return {registers.pc, reinterpret_cast<const uintptr_t*>(registers.sp), registers.regs[30]};
}

void abandon_call(void* signal_context, void* caller_stack) {
  mcontext_t& registers = static_cast<ucontext_t*>(signal_context)->uc_mcontext;
  registers.pc = reinterpret_cast<uint64_t>(&heddle_call_abandoned);
  registers.sp = registers.regs[29] = reinterpret_cast<uint64_t>(caller_stack);
  registers.regs[0] = 1;
}

DefaultFloatModes::DefaultFloatModes(bool /*flushes_subnormals*/) {
  __asm__ volatile("mrs %0, fpcr\nmrs %1, fpsr" : "=r"(control_), "=r"(flags_));
  if (control_ != 0) __asm__ volatile("msr fpcr, xzr");
}

DefaultFloatModes::~DefaultFloatModes() {
  if (control_ != 0) __asm__ volatile("msr fpcr, %0" : : "r"(control_));
  __asm__ volatile("msr fpsr, %0" : : "r"(flags_));
}

}  // namespace heddle::cpu
#endif
