#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Private and local memory start at a multiple of protocol::kAlignment. This gives each variable that asks for more a
/// larger place, and rounds its address up as the kernel runs. Local variables must be marked as such.
void realign_variables(llvm::Module& module);

/// Programs lend memory from `malloc` to kernels that take wider vectors, and cast pointers freely. Where misaligned
/// accesses cost nothing, run this last: each access then claims only the alignment that can be proved.
void forget_alignment(llvm::Function& function);

}  // namespace heddle::compiler
