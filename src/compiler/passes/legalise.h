#pragma once
#include <llvm/IR/Function.h>

#include "compiler/base/target.h"

namespace heddle::compiler {

/// A zero divisor must not trap (OpenCL C spec, "Arithmetic Operators"), but LLVM treats it as undefined. So run this
/// before any optimisation. Afterwards no division or remainder sees a zero divisor or signed overflow.
void guard_division(llvm::Function& function);
void guard_division(llvm::Instruction& division);

/// Removes the assumptions that C allows LLVM but that kernels break or that OpenCL does not grant: that `restrict`
/// holds across a barrier, that NULL is never accessed, that values are initialised, that a float fits its integer,
/// that a buffer is aligned for its type.
void drop_unsafe_assumptions(llvm::Function& function, const Target& target);

/// Decides each optional contraction, so that every variant of a kernel gives the same bits.
void fix_contraction(llvm::Function& function, const Target& target);

}  // namespace heddle::compiler
