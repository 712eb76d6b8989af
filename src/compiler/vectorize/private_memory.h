#pragma once
#include "compiler/vectorize/item_function.h"

namespace heddle::compiler {

/// Gives each private array of an item function a place in scratch memory. With `interleave`, an array whose address
/// does not escape is stored lane-innermost, so that the same index in all lanes is one vector access.
/// Cut the function into regions before optimising it again: lane addresses do not hold across a barrier.
void place_private_memory(llvm::Function& item_function, bool interleave, bool in_fibers, Frame& frame);

/// The address, for this work-item, of `size` bytes that lie at `offset` in each work-item's memory.
llvm::Value* item_address(llvm::IRBuilderBase& builder, uint64_t offset, uint64_t size);

}  // namespace heddle::compiler
