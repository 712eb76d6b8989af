#include "compiler/vectorize/plan/item_loop.h"

#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;

Extent extent_of(const protocol::LaunchClass& launch, const std::array<Bound, 3>& bounds) {
  Extent extent;
  for (unsigned d = 0; d < 3; ++d) {
    const uint64_t size = launch.dimensions != 0 && d >= launch.dimensions ? 1 : launch.local_size[d];
    if (size == 1 || bounds[d].constant == 1)
      extent.size[d] = 1;
    else if (!bounds[d].computed)
      extent.size[d] = std::min(size, bounds[d].constant);
  }
  const bool bounded = bounds[0].computed || bounds[0].constant != UINT64_MAX;
  extent.row_multiple = extent.size[0] ? extent.size[0] & -extent.size[0] : bounded ? 1 : launch.row_multiple;
  return extent;
}

bool is_tighter(const Bound& bound, const protocol::LaunchClass& launch, unsigned d) {
  return bound.constant < (launch.local_size[d] ? launch.local_size[d] : UINT64_MAX);
}

bool bounds_inform(const Function& region, const std::array<Bound, 3>& bounds, const protocol::LaunchClass& launch) {
  return any_of(seq(3U), [&](unsigned d) {
    return bounds[d].computed || (is_tighter(bounds[d], launch, d) && !region.getArg(kLocalId + d)->use_empty());
  });
}

ItemLoop plan_item_loop(const Function& region, const std::array<Bound, 3>& bounds, const KernelPlan& kernel) {
  const Extent extent = extent_of(kernel.launch, bounds);
  const bool narrow = extent.size[0] != 0 && extent.size[0] < protocol::kFewestLanes &&
                      extent.total() >= 2 * extent.size[0] && !bounds_inform(region, bounds, kernel.launch);
  const bool rows_are_unfit = kernel.sub_group_size != 0 ? extent.row_multiple < kernel.sub_group_size : narrow;
  if (!kernel.in_fibers && (kernel.approach == Approach::OneItem || extent.one_row() || !rows_are_unfit))
    return {bounds, extent};
  const uint64_t total = extent_of(kernel.launch, {}).total();
  return {.extent = {{total, 1, 1}, total ? total & -total : kernel.launch.row_multiple}, .linear = true};
}

}  // namespace heddle::compiler
