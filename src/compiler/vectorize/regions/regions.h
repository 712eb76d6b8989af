#pragma once
#include <vector>

#include "compiler/vectorize/item/item_function.h"

namespace heddle::compiler {

/// The code from the kernel's start, or from one barrier, up to the next barriers or the return.
struct Region {
  llvm::Function* function = nullptr;  ///< An item function. It stores the next region's number at kNext.
  llvm::SmallVector<unsigned, 2> successors;
  bool may_return = false;
};

/// Cuts an item function at its barriers, and deletes it. Region 0 is the start. A value that crosses a barrier is
/// recomputed if that is cheap, kept once if the whole group has the same, and else kept for each work-item.
/// A work-item that returns while others wait at a barrier takes no further part, as on a GPU.
std::vector<Region> cut_into_regions(llvm::Function& item_function, Frame& frame, Pipeline& pipeline);

}  // namespace heddle::compiler
