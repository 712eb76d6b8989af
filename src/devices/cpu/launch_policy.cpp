#include "devices/cpu/launch_policy.h"

#include <algorithm>
#include <bit>

#include "runtime/diagnostics.h"
#include "runtime/launch_facts.h"

namespace heddle::cpu {
namespace {

constexpr uint64_t kWidestRowMultiple = 64;
constexpr uint64_t kUsualGroup = 256;
constexpr uint64_t kGroupsPerThread = 16;

/// Checked mode reports work-items and races by the groups that the program asked for.
bool may_regroup(const protocol::KernelInfo& kernel) { return !kernel.observes_groups && !diagnostics.check; }

/// Long rows, so that little time goes between them, but enough to share out. The last in each dimension is ragged.
void cut_into_rows(uint64_t max_group_size, uint32_t threads, Range& range) {
  const uint64_t items = range.items();
  const uint64_t share = (items - 1) / threads + 1;
  const uint64_t least = std::min(std::bit_ceil(std::min(share, kWidestRowMultiple)), max_group_size);
  const uint64_t wanted = std::clamp(std::bit_floor(share / kGroupsPerThread), least, max_group_size);
  range.local[0] = std::min(range.global[0], wanted);
  range.local[1] = std::min(range.global[1], wanted / range.local[0]);
  range.local[2] = std::min(range.global[2], wanted / (range.local[0] * range.local[1]));
}

/// The divisor of `size`, at most `limit`, that keeps the most vector lanes busy; the largest such.
uint64_t best_row(uint64_t size, uint64_t limit) {
  constexpr uint64_t kLanes = 16;
  uint64_t best = 1;
  const auto steps = [](uint64_t row) { return (row + kLanes - 1) / kLanes; };
  for (uint64_t row = std::min(size, limit); row > 1 && best % kLanes != 0; --row)
    if (size % row == 0 && row * steps(best) > best * steps(row)) best = row;
  return best;
}

uint64_t largest_divisor(uint64_t size, uint64_t limit) {
  uint64_t divisor = std::clamp<uint64_t>(limit, 1, size);
  while (size % divisor != 0) --divisor;
  return divisor;
}

void cut_into_equal_groups(uint64_t max_group_size, uint32_t threads, Range& range) {
  const uint64_t share = std::max(range.items() / threads, kWidestRowMultiple);
  const uint64_t wanted = std::min({share, kUsualGroup, max_group_size});
  range.local[0] = best_row(range.global[0], wanted);
  range.local[1] = largest_divisor(range.global[1], wanted / range.local[0]);
  range.local[2] = largest_divisor(range.global[2], wanted / (range.local[0] * range.local[1]));
}

}  // namespace

void shape_groups(const protocol::KernelInfo& kernel, uint64_t max_group_size, uint32_t threads, Range& range) {
  if (may_regroup(kernel)) {
    cut_into_rows(max_group_size, threads, range);
  } else if (range.local[0] == 0) {
    cut_into_equal_groups(max_group_size, threads, range);
  }
}

void classify(const KernelLaunch& launch, const DeviceProperties& /*device*/, protocol::LaunchClass& facts) {
  const Range& range = launch.range;
  describe_range(range, facts);
  describe_aliasing(launch, facts);
  describe_sizes(launch, facts);
  describe_images(launch, facts);
  if (!may_regroup(launch.kernel) && range.is_uniform()) std::ranges::copy(range.local, facts.local_size.begin());
  facts.row_multiple = 1U << std::countr_zero(range.local[0] | range.global[0] | kWidestRowMultiple);
  // A multiple below any vector's width helps nothing, and would only add variants.
  if (facts.row_multiple < 8 && facts.local_size[0] == 0) facts.row_multiple = 1;
}

}  // namespace heddle::cpu
