#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler {

/// ARMv7 aligns the stack to 8 bytes, but the back end reads a vector that is passed there as if it had OpenCL's 16.
bool misaligns_stacked_vectors(const llvm::Module& module);

/// Passes vectors as integers to each function that has more of them than registers.
void pass_vectors_as_integers(llvm::Module& module);

}  // namespace heddle::compiler
