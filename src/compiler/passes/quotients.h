#pragma once
#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {

/// The exact quotient or remainder of integers, or of vectors of them, with up to 32 bits or with 64. It divides in
/// floating point, which never traps: a double holds any 32-bit quotient exactly.
llvm::Value* divide_through_reals(llvm::IRBuilderBase& builder, llvm::Instruction::BinaryOps opcode, llvm::Value* a,
                                  llvm::Value* b);

}  // namespace heddle::compiler
