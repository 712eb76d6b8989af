#include "devices/cpu/machine.h"

#ifdef __riscv
#include <ucontext.h>

// The frame pointer links the two stacks, so that debuggers and profilers can walk from a kernel to its caller.
// No vector register outlasts a call.
__asm__(R"(
  .pushsection .text
  .option push
  .option arch, +d
  .globl heddle_call_on_stack, heddle_call_abandoned
  .hidden heddle_call_on_stack, heddle_call_abandoned
  .type heddle_call_on_stack, @function
  .p2align 2
heddle_call_on_stack:
  .cfi_startproc
  addi sp, sp, -208
  sd ra, 200(sp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  sd s\n, 8 * \n(sp)
  fsd fs\n, 96 + 8 * \n(sp)
  .endr
  mv s0, sp
  .cfi_def_cfa s0, 208
  .cfi_offset ra, -8
  .cfi_offset s0, -208
  sd s0, (a3)
  bnez a1, 2f
  mv s0, a2
  j 1f
2:
  beqz a2, 3f
  mv sp, a2
3:
  mv t1, a1
  ld a5, 40(a0)
  ld a4, 32(a0)
  ld a3, 24(a0)
  ld a2, 16(a0)
  ld a1, 8(a0)
  ld a0, (a0)
  jalr t1
1:
  li a0, 0
heddle_call_abandoned:
  mv sp, s0
  .cfi_def_cfa sp, 208
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  ld s\n, 8 * \n(sp)
  fld fs\n, 96 + 8 * \n(sp)
  .endr
  ld ra, 200(sp)
  addi sp, sp, 208
  .cfi_def_cfa sp, 0
  .cfi_restore ra
  .cfi_restore s0
  ret
  .cfi_endproc
  .size heddle_call_on_stack, . - heddle_call_on_stack
  .option pop
  .popsection
)");

namespace heddle::cpu {

extern "C" void heddle_call_abandoned();

Interruption interruption_of(const void* signal_context) {
  const auto& registers = static_cast<const ucontext_t*>(signal_context)->uc_mcontext.__gregs;
  return {registers[REG_PC], reinterpret_cast<const uintptr_t*>(registers[REG_SP]), registers[REG_RA]};
}

void abandon_call(void* signal_context, void* caller_stack) {
  auto& registers = static_cast<ucontext_t*>(signal_context)->uc_mcontext.__gregs;
  registers[REG_PC] = reinterpret_cast<uintptr_t>(&heddle_call_abandoned);
  registers[REG_SP] = registers[REG_S0] = reinterpret_cast<uintptr_t>(caller_stack);
  registers[REG_A0] = 1;
}

DefaultFloatModes::DefaultFloatModes(bool /*flushes_subnormals*/) {
  __asm__ volatile("fscsr %0, zero" : "=r"(control_));
}

DefaultFloatModes::~DefaultFloatModes() { __asm__ volatile("fscsr %0" : : "r"(control_)); }

}  // namespace heddle::cpu
#endif
