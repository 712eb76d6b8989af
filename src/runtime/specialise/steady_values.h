#pragma once
#include <vector>

#include "protocol/launch_class.h"
#include "support/sync.h"

namespace heddle {

/// Watches some numbers of a kernel's launches, such as a filter's radius, and says which to build into its code.
/// It follows a few combinations at once. When one more turns up, it gives up the numbers that differ among them.
class SteadyValues {
 public:
  using Values = std::vector<protocol::FixedArgument>;

  struct Policy {
    size_t combinations;
    uint64_t least_launches;
    uint64_t least_cost;   ///< In thousandths of a compilation's.
    uint64_t most_misses;  ///< Past so many combinations too many, nothing is built in.
  };
  /// Bets on the first launch's values, and adds at most two variants.
  static constexpr Policy kFromFirstLaunch{.combinations = 1, .least_launches = 1, .least_cost = 0, .most_misses = 1};
  /// For compiling in the background. That uses one core of several, so it pays before the kernel has run as long.
  static constexpr Policy kOnceHot{
      .combinations = 4, .least_launches = 2, .least_cost = 400, .most_misses = UINT64_MAX};

  explicit SteadyValues(const Policy& policy) : policy_(policy) {}

  /// Takes a launch's values, and leaves those that are steady. `cost` is the launch's, as in Policy::least_cost.
  void keep_steady(Values& values, uint64_t cost = 0);

 private:
  struct Combination {
    Values values;
    uint64_t launches = 0;
    uint64_t cost = 0;
  };

  void drop_given_up(Values& values) const;
  Combination& combination_of(Values& values);

  const Policy policy_;
  SpinLock lock_;  ///< Guards what follows.
  std::vector<Combination> combinations_;
  std::vector<uint32_t> given_up_;
  uint64_t misses_ = 0;
};

}  // namespace heddle
