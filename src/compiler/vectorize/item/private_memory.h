#pragma once
#include "compiler/vectorize/item/item_function.h"

namespace heddle::compiler {

struct PrivateLayout {
  bool interleaved = false;
  bool all_lasting = false;  ///< Other work-items may run at any point, as with fibers.
};

/// Gives each private array of an item function a place in scratch memory. With `layout.interleaved`, an array whose
/// address does not escape is stored lane-innermost, so that the same index in all lanes is one vector access. Cut the
/// function into regions before optimising it again: lane addresses do not hold across a barrier.
void place_private_memory(llvm::Function& item_function, const PrivateLayout& layout, Frame& frame);

/// The address, for this work-item, of `size` bytes that lie at `offset` in each work-item's memory.
llvm::Value* item_address(llvm::IRBuilderBase& builder, uint64_t offset, uint64_t size);

}  // namespace heddle::compiler
