#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler {

struct ProgramStorage {
  uint64_t bytes = 0;
  uint64_t alignment = 1;
};

/// Moves program-scope variables into one block that the runtime owns, because every variant of every kernel must
/// see the same ones. Adds the kernel that initialises the block, and returns its size (0 if there is none).
ProgramStorage move_program_scope_variables(llvm::Module& module);

}  // namespace heddle::compiler
