#include "runtime/programs/launch_facts.h"

#include <algorithm>

#include "runtime/base/diagnostics.h"
#include "runtime/memory/image.h"
#include "support/per_thread.h"
#include "support/settings.h"

namespace heddle {

void describe_range(const Range& range, protocol::LaunchClass& facts) {
  facts.dimensions = range.dimensions;
  facts.zero_offset = range.offset == Extent{0, 0, 0};
  facts.small_ids = true;
  for (size_t axis = 0; axis < 3; ++axis)
    facts.small_ids &= range.offset[axis] + range.global[axis] < uint64_t{1} << 31;
}

void describe_aliasing(const KernelLaunch& launch, protocol::LaunchClass& facts) {
  const auto& bindings = launch.bindings;
  if (bindings.size() < 2 || bindings.size() > UINT16_MAX) return;
  std::vector<uint16_t>& sets = facts.alias_sets;
  sets.assign(launch.kernel.arguments.size(), 0);
  // A set takes the number of its first member, so that equal patterns give equal launch classes.
  for (size_t i = 0; i < bindings.size(); ++i) {
    if (bindings[i].end == 0) continue;
    uint16_t& own = sets[bindings[i].index];
    own = i + 1;
    for (size_t j = 0; j < i; ++j) {
      if (bindings[i].begin >= bindings[j].end || bindings[j].begin >= bindings[i].end) continue;
      const auto [kept, merged] = std::minmax({own, sets[bindings[j].index]});
      std::ranges::replace(sets, merged, kept);
    }
  }
}

void describe_sizes(const KernelLaunch& launch, protocol::LaunchClass& facts) {
  // A buffer's shadows are each up to four times its size.
  const uint64_t small = protocol::kSmallObjectBytes / (facts.checked ? 4 : 1);
  facts.small_buffers = std::ranges::all_of(launch.bindings,
                                            [&](const KernelLaunch::Binding& binding) {
                                              return binding.end != 0 && binding.end - binding.begin <= small;
                                            }) &&
                        (!launch.globals || launch.globals->size() <= small);
}

void describe_steady_values(const KernelLaunch& launch, protocol::LaunchClass& facts) {
  auto& values = per_thread<SteadyValues::Values>();
  values.clear();
  const auto arguments = static_cast<uint32_t>(launch.kernel.arguments.size());
  for (uint32_t index = 0; index < arguments; ++index)
    if (launch.kernel.arguments[index].is_integer) values.push_back({index, launch.integer(index)});
  // The three sizes are watched as further arguments, and fixed only together.
  for (uint32_t axis = 0; axis < 3; ++axis) values.push_back({arguments + axis, launch.range.global[axis]});
  launch.executable->steady_values(launch.kernel).keep_steady(values);
  if (std::erase_if(values, [&](const protocol::FixedArgument& each) { return each.index >= arguments; }) == 3)
    facts.global_size = launch.range.global;
  facts.fixed.insert(facts.fixed.end(), values.begin(), values.end());
}

protocol::LaunchScale draft_scale(const KernelLaunch& launch) {
  // Whoever looks at the code wants to see the real thing.
  static const bool is_wanted =
      settings::kDrafts.enabled() && settings::kStages.text().empty() && settings::kPlan.number() == 0;
  if (!is_wanted || diagnostics.explain || diagnostics.profile || diagnostics.verify) return {};
  protocol::LaunchScale scale{launch.range.items()};
  for (uint32_t index = 0; index < launch.kernel.arguments.size(); ++index) {
    const protocol::ArgumentInfo& argument = launch.kernel.arguments[index];
    if (!argument.is_integer) continue;
    const uint64_t value = launch.integer(index), negated = -value & UINT64_MAX >> (64 - 8 * argument.size);
    scale.integers.resize(launch.kernel.arguments.size());  // Only now, since it allocates.
    scale.integers[index] = std::min(value, negated);
  }
  return scale;
}

void describe_images(const KernelLaunch& launch, protocol::LaunchClass& facts) {
  for (const KernelLaunch::Binding& binding : launch.bindings)
    if (binding.memory && binding.memory->is_image())
      facts.fixed.push_back({binding.index, static_cast<const Image&>(*binding.memory).layout.packed_format()});
  for (uint32_t index = 0; index < launch.kernel.arguments.size(); ++index) {
    const protocol::ArgumentInfo& argument = launch.kernel.arguments[index];
    if (argument.kind != protocol::ArgumentKind::Sampler) continue;
    facts.fixed.push_back({index, launch.integer(index)});
  }
}

}  // namespace heddle
