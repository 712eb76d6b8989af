#include "devices/cpu/machine.h"

#ifdef __x86_64__
#include <ucontext.h>
#include <xmmintrin.h>

// The frame pointer links the two stacks, so that debuggers and profilers can walk from a kernel to its caller.
__asm__(R"(
  .pushsection .text
  .globl heddle_call_on_stack, heddle_call_abandoned
  .hidden heddle_call_on_stack, heddle_call_abandoned
  .type heddle_call_on_stack, @function
heddle_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  push %rbx
  push %r12
  push %r13
  push %r14
  push %r15
  mov %rbp, (%rcx)
  test %rsi, %rsi
  cmovz %rdx, %rbp
  jz 1f
  test %rdx, %rdx
  cmovnz %rdx, %rsp
  and $-16, %rsp
  mov %rsi, %rax
  mov 8(%rdi), %rsi
  mov 16(%rdi), %rdx
  mov 24(%rdi), %rcx
  mov 32(%rdi), %r8
  mov 40(%rdi), %r9
  mov (%rdi), %rdi
  call *%rax
1:
  xor %eax, %eax
heddle_call_abandoned:
  lea -40(%rbp), %rsp
  pop %r15
  pop %r14
  pop %r13
  pop %r12
  pop %rbx
  pop %rbp
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size heddle_call_on_stack, . - heddle_call_on_stack
  .popsection
)");

namespace heddle::cpu {

extern "C" void heddle_call_abandoned();

constexpr uint32_t kDefaultModes = 0x1F80;
constexpr uint32_t kFlags = 0x3F;

void abandon_call(void* signal_context, void* caller_stack) {
  greg_t* registers = static_cast<ucontext_t*>(signal_context)->uc_mcontext.gregs;
  registers[REG_RIP] = reinterpret_cast<greg_t>(&heddle_call_abandoned);
  registers[REG_RBP] = reinterpret_cast<greg_t>(caller_stack);
  registers[REG_RSP] = registers[REG_RBP] - 40;
  registers[REG_RAX] = 1;
}

Interruption interruption_of(const void* signal_context) {
  const greg_t* registers = static_cast<const ucontext_t*>(signal_context)->uc_mcontext.gregs;
  return {static_cast<uintptr_t>(registers[REG_RIP]), reinterpret_cast<const uintptr_t*>(registers[REG_RSP]), 0};
}

DefaultFloatModes::DefaultFloatModes(bool /*flushes_subnormals*/) : control_(_mm_getcsr()) {
  if ((control_ & ~kFlags) != kDefaultModes) _mm_setcsr(kDefaultModes);
}

DefaultFloatModes::~DefaultFloatModes() {
  if (_mm_getcsr() != control_) _mm_setcsr(control_);
}

}  // namespace heddle::cpu
#endif
