#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Turns memcpy, memset and short memmove calls into loads and stores of at most four bytes, in a loop if long.
/// Returns whether there were any.
bool expand_block_operations(llvm::Function& function);

}  // namespace heddle::compiler
