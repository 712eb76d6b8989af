#pragma once
#include <cstdint>
#include <functional>

namespace heddle {

enum class Need : uint8_t {
  Awaited,  ///< A launch cannot start without it. These may use every core.
  Tuning,   ///< It only makes later launches faster. These come last, and leave most cores to the kernels.
};

/// Has one of a bounded number of threads run `job`, which must not throw. They end when there is nothing to do.
/// A forked child starts with no jobs.
void compile_in_background(Need need, std::function<void()> job);

/// Whether this thread is one of those that run jobs for Need::Tuning.
bool is_tuning();

}  // namespace heddle
