#pragma once
#include <vector>

#include "protocol/launch_class.h"
#include "support/sync.h"

namespace heddle {

class KernelLaunch;

/// Guesses that a kernel's integer arguments and global size will stay as they were in its first launch. A value that
/// changes is given up, and so is all guessing when that happens twice. So it adds at most two variants.
class SteadyValues {
 public:
  /// Adds to `facts` the values that have not changed so far.
  void guess(const KernelLaunch& launch, protocol::LaunchClass& facts);

 private:
  SpinLock lock_;  ///< Guards what follows.
  bool started_ = false;
  bool missed_ = false;
  std::array<uint64_t, 3> global_size_{};  ///< Zeros once given up.
  std::vector<protocol::FixedArgument> arguments_;
};

}  // namespace heddle
