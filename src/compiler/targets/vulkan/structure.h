#pragma once
#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace heddle::compiler::vulkan {

/// A choice or a loop of SPIR-V's structured control flow.
struct Construct {
  llvm::BasicBlock* merge = nullptr;
  llvm::BasicBlock* latch = nullptr;  ///< Only for a loop, which it alone repeats.
};
/// By their first block.
using Constructs = llvm::DenseMap<const llvm::BasicBlock*, Construct>;

/// Rebuilds reducible control flow, with no `switch`, from nested choices and loops, which are left one at a time. No
/// block is copied, and work-items join again at the end of each construct, as barriers and sub-groups need. The blocks
/// end up in an order that SPIR-V accepts. Afterwards a value is undefined only where it is never used.
Constructs structure(llvm::Function& function);

}  // namespace heddle::compiler::vulkan
