#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler::nvptx {

/// A warp's threads may drift apart, and `activemask` waits for nobody. So an instruction that exchanges values must
/// name the threads that the program's control flow brings to it together.
///
/// Returns that mask for each ballot, shuffle and sub-group barrier of an item function, adding a vote to the branches
/// that it depends on. It names all threads where the spec requires all to come. Where control flow joins in a way
/// that votes cannot follow, it is `activemask`. The function's first two parameters are the same for all threads.
llvm::DenseMap<const llvm::Instruction*, llvm::Value*> find_warp_members(llvm::Function& function);

}  // namespace heddle::compiler::nvptx
