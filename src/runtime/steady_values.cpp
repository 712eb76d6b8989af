#include "runtime/steady_values.h"

#include <cstring>

#include "runtime/launch.h"

namespace heddle {
namespace {

uint64_t integer_argument(const KernelLaunch& launch, uint32_t index) {
  const protocol::ArgumentInfo& argument = launch.kernel.arguments[index];
  uint64_t value = 0;
  std::memcpy(&value, &launch.arguments[argument.offset], std::min<size_t>(argument.size, sizeof value));
  return value;
}

}  // namespace

void SteadyValues::guess(const KernelLaunch& launch, protocol::LaunchClass& facts) {
  const std::lock_guard lock(lock_);
  if (!std::exchange(started_, true)) {
    global_size_ = launch.range.global;
    for (uint32_t index = 0; index < launch.kernel.arguments.size(); ++index)
      if (launch.kernel.arguments[index].is_integer) arguments_.push_back({index, integer_argument(launch, index)});
  }
  const bool resized = global_size_[0] != 0 && global_size_ != launch.range.global;
  if (resized) global_size_ = {};
  const auto has_changed = [&](const auto& fixed) { return fixed.value != integer_argument(launch, fixed.index); };
  if ((std::erase_if(arguments_, has_changed) > 0 || resized) && std::exchange(missed_, true)) {
    global_size_ = {};
    arguments_.clear();
  }
  facts.global_size = global_size_;
  facts.fixed.insert(facts.fixed.end(), arguments_.begin(), arguments_.end());
}

}  // namespace heddle
