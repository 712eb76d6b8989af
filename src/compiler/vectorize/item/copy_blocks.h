#pragma once
#include <llvm/IR/Function.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace heddle::compiler {

/// Appends copies of `blocks` to `target`, and records them in `copies`, which must already map every outside value
/// that they use. Phis lose the inputs from blocks that were not copied. Source positions keep their scopes.
void copy_blocks(llvm::ArrayRef<llvm::BasicBlock*> blocks, llvm::Function& target, llvm::ValueToValueMapTy& copies);

}  // namespace heddle::compiler
