#pragma once
#include <atomic>
#include <vector>

#include "protocol/launch_class.h"
#include "support/sync.h"

namespace heddle {

class KernelLaunch;
class LoadedKernel;

/// Watches the integer arguments that steer one variant's code, such as a filter's radius. Once it has run long enough
/// with the same values, a variant with those values built in is compiled in the background.
class HotArguments {
 public:
  /// Each candidate is an argument and the largest value that is worth fixing.
  explicit HotArguments(std::vector<protocol::FixedArgument> candidates) : candidates_(std::move(candidates)) {}

  /// The variant to use for `launch`, whose own is the watched one. `share` is how much of a compilation's cost the
  /// launch is expected to take, in thousandths.
  const LoadedKernel& choose(const KernelLaunch& launch, uint64_t share);

 private:
  static constexpr size_t kMostChoices = 4;
  struct Choice {
    std::vector<protocol::FixedArgument> values;
    uint64_t launches = 0;
    uint64_t share = 0;
    bool started = false;
    std::atomic<const LoadedKernel*> variant{nullptr};
  };

  Choice* find_or_add(const std::vector<protocol::FixedArgument>& values);
  static void compile(const KernelLaunch& launch, Choice& choice);

  SpinLock lock_;  ///< Guards all but Choice::variant.
  std::vector<protocol::FixedArgument> candidates_;
  Choice choices_[kMostChoices];
};

}  // namespace heddle
