#include "runtime/specialise/steady_values.h"

#include <algorithm>
#include <mutex>

namespace heddle {

void SteadyValues::keep_steady(Values& values, uint64_t cost) {
  const std::lock_guard lock(lock_);
  drop_given_up(values);
  if (values.empty()) return;
  Combination& seen = combination_of(values);
  seen.cost += std::min(cost, policy_.least_cost);
  if (++seen.launches < policy_.least_launches || seen.cost < policy_.least_cost) values.clear();
}

void SteadyValues::drop_given_up(Values& values) const {
  std::erase_if(values, [&](const protocol::FixedArgument& each) {
    return misses_ > policy_.most_misses || std::ranges::count(given_up_, each.index) > 0;
  });
}

SteadyValues::Combination& SteadyValues::combination_of(Values& values) {
  if (const auto known = std::ranges::find(combinations_, values, &Combination::values); known != combinations_.end())
    return *known;
  if (combinations_.size() == policy_.combinations) {
    ++misses_;
    for (const protocol::FixedArgument& each : values)
      if (std::ranges::any_of(combinations_,
                              [&](const auto& other) { return !std::ranges::count(other.values, each); }))
        given_up_.push_back(each.index);
    drop_given_up(values);
    combinations_.clear();
  }
  return combinations_.emplace_back(Combination{values});
}

}  // namespace heddle
