#pragma once
#include "compiler/vectorize/plan/kernel_plan.h"
#include "compiler/vectorize/rewrite/bounds.h"

namespace heddle::compiler {

/// What is known of a region's loop over work-items. A size of 0 is unknown.
struct Extent {
  std::array<uint64_t, 3> size{};
  uint64_t row_multiple = 1;

  uint64_t total() const { return size[0] * size[1] * size[2]; }
  bool one_row() const { return size[1] == 1 && size[2] == 1; }
};

/// The loop over a group's work-items that runs one region.
struct ItemLoop {
  std::array<Bound, 3> bounds;
  Extent extent;
  bool linear = false;  ///< It is one loop over the local linear id, and the region computes the other ids.
};

Extent extent_of(const protocol::LaunchClass& launch, const std::array<Bound, 3>& bounds);

/// Whether the bound in dimension `d` says more than the launch class does.
bool is_tighter(const Bound& bound, const protocol::LaunchClass& launch, unsigned d);

/// Whether the region's code can gain from what the bounds say of its ids.
bool bounds_inform(const llvm::Function& region, const std::array<Bound, 3>& bounds,
                   const protocol::LaunchClass& launch);

ItemLoop plan_item_loop(const llvm::Function& region, const std::array<Bound, 3>& bounds, const KernelPlan& kernel);

}  // namespace heddle::compiler
