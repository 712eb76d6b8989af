#include "runtime/hot_arguments.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "runtime/launch.h"
#include "runtime/threads.h"
#include "support/per_thread.h"

namespace heddle {
namespace {

/// A compilation uses one core of several, so it pays well before the kernel has run as long.
constexpr uint64_t kHotShare = 400;

struct Order {
  Ref<Executable> executable;
  const protocol::KernelInfo& kernel;
  protocol::LaunchClass facts;
  std::atomic<const LoadedKernel*>& result;  ///< Part of the executable.
};

void* fulfil(void* argument) {
  const std::unique_ptr<Order> order(static_cast<Order*>(argument));
  try {
    const LoadedKernel& variant = order->executable->variant(order->kernel, order->facts);
    if (variant.launch_class == order->facts) order->result.store(&variant, std::memory_order_release);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the variant in use is still right.
  }
  return nullptr;
}

}  // namespace

const LoadedKernel& HotArguments::choose(const KernelLaunch& launch, uint64_t share) {
  auto& values = per_thread<std::vector<protocol::FixedArgument>>();
  values.clear();
  std::unique_lock lock(lock_);
  for (const auto& [index, largest] : candidates_) {
    const protocol::ArgumentInfo& argument = launch.kernel.arguments[index];
    uint64_t value = 0;
    std::memcpy(&value, &launch.arguments[argument.offset], std::min<size_t>(argument.size, sizeof value));
    if (value <= largest) values.push_back({index, value});
  }
  Choice* choice = values.empty() ? nullptr : find_or_add(values);
  if (!choice) return *launch.variant;
  if (const LoadedKernel* variant = choice->variant.load(std::memory_order_acquire)) return *variant;
  choice->share += std::min(share, kHotShare);
  if (++choice->launches > 1 && choice->share > kHotShare && !std::exchange(choice->started, true)) {
    lock.unlock();
    compile(launch, *choice);
  }
  return *launch.variant;
}

HotArguments::Choice* HotArguments::find_or_add(const std::vector<protocol::FixedArgument>& values) {
  for (Choice& choice : choices_)
    if (choice.values == values) return &choice;
  for (Choice& choice : choices_)
    if (choice.values.empty()) return choice.values = values, &choice;
  // Too many combinations: stop watching the arguments that differ among them, and count afresh.
  std::erase_if(candidates_, [&](const protocol::FixedArgument& candidate) {
    const auto now = std::ranges::find(values, candidate.index, &protocol::FixedArgument::index);
    return now == values.end() || std::ranges::any_of(choices_, [&](const Choice& choice) {
             return std::ranges::count(choice.values, *now) == 0;
           });
  });
  for (Choice& choice : choices_) {
    if (choice.started) continue;
    choice.values.clear();
    choice.launches = choice.share = 0;
  }
  return nullptr;
}

void HotArguments::compile(const KernelLaunch& launch, Choice& choice) {
  auto* order = new Order{launch.executable, launch.kernel, launch.variant->launch_class, choice.variant};
  order->facts.fixed.insert(order->facts.fixed.end(), choice.values.begin(), choice.values.end());
  if (!start_thread(fulfil, order)) delete order;
}

}  // namespace heddle
