#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler::nvptx {

/// Renames scopes for the back end, spells out as fences the orders that it would drop, and makes float
/// addition keep subnormals.
void lower_atomics(llvm::Function& function);

}  // namespace heddle::compiler::nvptx
