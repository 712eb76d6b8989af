#pragma once
#include <llvm/IR/IRBuilder.h>

#include "compiler/vectorize/item/item_function.h"

namespace heddle::compiler {

/// Only work-items whose local id, in one dimension, is below a bound have any effect in a region.
struct Bound {
  uint64_t constant = UINT64_MAX;
  /// Or the bound differs from run to run, and this function of the region's parameters returns it as a signed i64.
  llvm::Function* computed = nullptr;
};

/// Finds guards such as `if (t < reach)` around everything that a region does. The loop over work-items must then
/// stop at the bound, but always run work-item 0, which updates the group's uniform values.
std::array<Bound, 3> turn_guards_into_bounds(llvm::Function& region);

}  // namespace heddle::compiler
