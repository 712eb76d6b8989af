#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler {

/// Moves program-scope variables into one block that the runtime owns, because every variant of every kernel must
/// see the same ones. Adds the kernel that initialises the block, and returns its size (0 if there is none).
uint64_t move_program_scope_variables(llvm::Module& module);

}  // namespace heddle::compiler
