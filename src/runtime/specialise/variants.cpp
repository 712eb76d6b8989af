#include "runtime/specialise/variants.h"

#include <algorithm>
#include <bit>

#include "runtime/specialise/launch_classes.h"
#include "support/fork.h"

namespace heddle {
namespace {

using protocol::LaunchClass;

constexpr size_t kMostVariants = 12;  // Past it, the one that was used longest ago makes room.
constexpr size_t kMostDemands = 32;
constexpr uint64_t kMostWaits = 12;  // After so many, launches wait only for the general variant.

// In thousandths of a compilation. Tuning uses one core of several, so it pays before the kernel has run as long.
constexpr uint64_t kWorthWaitingFor = 1000;
constexpr uint64_t kWorthTuning = 400;
constexpr uint64_t kLaunchesOfUnknownCost = 8;

}  // namespace

Variant Variants::find(const LaunchClass& facts) {
  const std::lock_guard lock(lock_);
  for (Entry& entry : entries_)
    if (entry.variant->launch_class == facts) return entry.last_use = ++uses_, entry.variant;
  return nullptr;
}

Variant Variants::weaker_than(const LaunchClass& facts) {
  Entry* best = nullptr;
  for (Entry& entry : entries_)
    if (serves(entry.variant->launch_class, facts) &&
        (!best || serves(best->variant->launch_class, entry.variant->launch_class)))
      best = &entry;
  return best ? (best->last_use = ++uses_, best->variant) : nullptr;
}

std::list<Variants::Demand>::iterator Variants::find_demand(const LaunchClass& facts) {
  if (const unsigned now = fork_generation(); std::exchange(generation_, now) != now) demands_.clear();
  return std::ranges::find(demands_, facts, &Demand::facts);
}

Variants::Demand& Variants::demand_for(const LaunchClass& facts) {
  if (const auto known = find_demand(facts); known != demands_.end()) return *known;
  if (const auto idle = std::ranges::find(demands_, false, &Demand::is_ordered);
      demands_.size() >= kMostDemands && idle != demands_.end())
    demands_.erase(idle);
  return demands_.emplace_back(Demand{facts});
}

Variant Variants::choose(LaunchClass& facts, const Range& range) {
  if (Variant own = find(facts)) return own;
  if (!compiler_available()) return get(general_class());
  std::unique_lock lock(lock_);
  if (find_demand(facts) == demands_.end() && waits_ < kMostWaits) {
    lock.unlock();
    if (const std::optional<GeneratedKernel> cached = find_generated(source_, facts))
      return load(facts, cached->code, cached->file);
    lock.lock();
  }
  Demand& demand = demand_for(facts);
  Variant weaker = weaker_than(facts);
  const Variant latest = weaker || entries_.empty() ? weaker : std::ranges::max(entries_, {}, &Entry::last_use).variant;
  const uint64_t cost = latest ? latest->relative_cost(range) : kWorthWaitingFor;
  if (!demand.waiters.empty() && !weaker) return nullptr;
  if (cost >= kWorthWaitingFor && waits_ < kMostWaits) return ++waits_, nullptr;
  if (!weaker) {
    // One compilation then also serves the next sizes that this program tries.
    facts = ++waits_ < kMostWaits && latest ? common_class(facts, latest->launch_class) : general_class();
    return nullptr;
  }
  demand.cost += cost < kWorthWaitingFor ? cost : kWorthTuning / kLaunchesOfUnknownCost;
  // A program whose classes keep changing must not keep a compiler busy for good.
  if (demand.is_ordered || demand.cost < kWorthTuning * (1 + tunings_ / kMostVariants)) return weaker;
  lock.unlock();
  order(facts, Need::Tuning);
  return weaker;
}

Variant Variants::load(const LaunchClass& facts, const protocol::KernelCode& code, const std::string& file) {
  Variant evicted;
  const auto no_fork = hold_off_fork();
  if (Variant known = find(facts)) return known;
  const auto variant = Ref<LoadedKernel>::adopt(device_.load(source_.kernel, code, file).release());
  variant->launch_class = facts;
  const std::lock_guard lock(lock_);
  if (entries_.size() == kMostVariants) {
    const auto oldest = std::ranges::min_element(entries_, {}, &Entry::last_use);
    evicted = std::move(oldest->variant);
    entries_.erase(oldest);
  }
  entries_.push_back({variant, ++uses_});
  return variant;
}

Variant Variants::get(const LaunchClass& facts) {
  if (Variant known = find(facts)) return known;
  if (stored_ && !compiler_available()) return load(facts, *stored_, "");
  const GeneratedKernel made = generate(source_, facts);
  return load(facts, made.code, made.file);
}

void Variants::get_later(const LaunchClass& facts, Waiter waiter) {
  std::unique_lock lock(lock_);
  Demand& demand = demand_for(facts);
  demand.is_ordered = true;
  demand.waiters.push_back(std::move(waiter));
  // An order for tuning may be far back in its line.
  if (demand.waiters.size() > 1) return;
  lock.unlock();
  order(facts, Need::Awaited);
}

Variant Variants::find_or_tune(const LaunchClass& facts) {
  if (Variant own = find(facts)) return own;
  if (const std::lock_guard lock(lock_);
      demand_for(facts).is_ordered || tunings_ > kMostVariants * std::bit_width(uses_))
    return nullptr;
  order(facts, Need::Tuning);
  return nullptr;
}

void Variants::order(const LaunchClass& facts, Need need) {
  {
    const std::lock_guard lock(lock_);
    demand_for(facts).is_ordered = true;
    tunings_ += need == Need::Tuning ? 1 : 0;
  }
  compile_in_background(need, [this, alive = Ref<const Counted>(&owner_), facts] { fulfil(facts); });
}

void Variants::fulfil(const LaunchClass& facts) noexcept {
  Variant variant;
  std::optional<Error> failure;
  try {
    const GeneratedKernel made = generate(source_, facts);
    variant = load(facts, made.code, made.file);
  } catch (...) {
    failure = Error::current();
  }
  std::vector<Waiter> waiters;
  {
    const auto no_fork = hold_off_fork();
    const std::lock_guard lock(lock_);
    const auto demand = find_demand(facts);
    if (demand == demands_.end()) return;
    waiters.swap(demand->waiters);
    // A failed order stays, so that it is not made again for each launch.
    if (variant) demands_.erase(demand);
  }
  for (const Waiter& waiter : waiters) waiter(variant, failure ? &*failure : nullptr);
}

}  // namespace heddle
