#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Where a block mostly waits on one chain of vector instructions, as a hash does, this orders each sum of integers so
/// that the term that arrives last is added last. LLVM would add the constant last, and so run this after its passes.
void shorten_chains(llvm::Function& entry);

}  // namespace heddle::compiler
