#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler::nvptx {

/// The back end would split those that fast math has kept open until now.
void fuse_multiply_adds(llvm::Function& function);

/// A reciprocal square root scales a subnormal operand first. This drops that where the operand cannot be one.
void skip_subnormal_scaling(llvm::Function& function);

/// The back end joins loads of neighbouring bytes, and the assembler then unpacks them at every use to save registers.
/// This keeps those apart that a deeper loop uses.
void keep_narrow_invariants_apart(llvm::Function& function);

/// The unit that converts 8-bit and 16-bit integers to float has an eighth of the adders' speed. This puts such an
/// integer in the low bits of a large float instead, and subtracts that. Later optimisation could undo it.
void convert_narrow_integers_by_sums(llvm::Function& function);

}  // namespace heddle::compiler::nvptx
