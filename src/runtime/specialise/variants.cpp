#include "runtime/specialise/variants.h"

#include <algorithm>
#include <bit>

#include "runtime/base/diagnostics.h"
#include "runtime/base/profile.h"
#include "runtime/specialise/launch_classes.h"
#include "support/fork.h"

namespace heddle {
namespace {

using protocol::LaunchClass;
using protocol::LaunchScale;

constexpr size_t kMostVariants = 12;  // Past it, the one that was used longest ago makes room.
constexpr size_t kMostDemands = 32;
constexpr uint64_t kMostWaits = 12;  // After so many, launches wait only for the general variant.

// In thousandths of a compilation. Tuning uses one core of several, so it pays before the kernel has run as long.
constexpr uint64_t kWorthWaitingFor = 1000;
constexpr uint64_t kWorthTuning = 400;
constexpr uint64_t kLaunchesOfUnknownCost = 8;
// A program may queue any number of launches before the full code can arrive. Past these, they wait for it.
constexpr uint64_t kMostDraftCost = 4000;
constexpr size_t kMostWaitersForDraft = 32;

bool suits(const LoadedKernel& variant, const LaunchScale& scale) {
  return !variant.is_draft() || (scale.items != 0 && variant.draft_limit.admits(scale));
}

}  // namespace

Variant Variants::find(const LaunchClass& facts) {
  const std::lock_guard lock(lock_);
  for (Entry& entry : entries_)
    if (!entry.variant->is_draft() && entry.variant->launch_class == facts)
      return entry.last_use = ++uses_, entry.variant;
  return nullptr;
}

Variant Variants::weaker_than(const LaunchClass& facts, const LaunchScale& scale) {
  const auto is_better = [](const LoadedKernel& a, const LoadedKernel& b) {
    return a.is_draft() == b.is_draft() ? serves(b.launch_class, a.launch_class) : b.is_draft();
  };
  Entry* best = nullptr;
  for (Entry& entry : entries_)
    if (serves(entry.variant->launch_class, facts) && suits(*entry.variant, scale) &&
        (!best || is_better(*entry.variant, *best->variant)))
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

Variant Variants::choose(LaunchClass& facts, const Range& range, const Scaler& scaler) {
  if (Variant own = find(facts)) return own;
  if (!compiler_available()) return get(general_class());
  const LaunchScale scale = scaler();
  std::unique_lock lock(lock_);
  if (find_demand(facts) == demands_.end() && waits_ < kMostWaits) {
    lock.unlock();
    if (const std::optional<GeneratedKernel> cached = find_generated(source_, facts, scale))
      if (Variant loaded = load(facts, cached->code, cached->file); !loaded->is_draft()) return loaded;
    lock.lock();
  }
  Demand& demand = demand_for(facts);
  Variant weaker = weaker_than(facts, scale);
  const Variant latest = weaker || entries_.empty() ? weaker : std::ranges::max(entries_, {}, &Entry::last_use).variant;
  const uint64_t cost = latest ? latest->relative_cost(range) : kWorthWaitingFor;
  if (!demand.waiters.empty() && !weaker) return nullptr;
  if (weaker && !weaker->could_gain_from(facts)) return weaker;
  if (cost >= kWorthWaitingFor && waits_ < kMostWaits) return ++waits_, nullptr;
  if (!weaker) {
    // One compilation then also serves the next sizes that this program tries.
    facts = ++waits_ < kMostWaits && latest ? common_class(facts, latest->launch_class) : general_class();
    return nullptr;
  }
  if (weaker->is_draft() && (demand.draft_cost += cost - 1) > kMostDraftCost) return nullptr;
  demand.cost += cost < kWorthWaitingFor ? cost : kWorthTuning / kLaunchesOfUnknownCost;
  // A program whose classes keep changing must not keep a compiler busy for good.
  if (demand.is_ordered || demand.cost < kWorthTuning * (1 + tunings_ / kMostVariants)) return weaker;
  lock.unlock();
  order(facts, Need::Tuning);
  return weaker;
}

Variant Variants::load(const LaunchClass& facts, const protocol::KernelCode& code, const std::string& file) {
  if (const auto no_fork = hold_off_fork(); Variant known = find(facts)) return known;
  // A GPU's driver compiles now, which must hold up nobody else.
  const auto variant = Ref<LoadedKernel>::adopt(device_.load(source_.kernel, code, file).release());
  Variant evicted;
  const auto no_fork = hold_off_fork();
  if (Variant known = find(facts)) return known;
  variant->launch_class = facts;
  variant->draft_limit = code.draft_limit;
  if (diagnostics.profile)
    variant->tally = Tally::for_kernel(source_.kernel.name, device_.properties().name, code.notes);
  const std::lock_guard lock(lock_);
  auto old = std::ranges::find_if(entries_, [&](const Entry& each) { return each.variant->launch_class == facts; });
  if (old == entries_.end() && entries_.size() == kMostVariants)
    old = std::ranges::min_element(entries_, {}, &Entry::last_use);
  if (old != entries_.end()) {
    evicted = std::move(old->variant);
    entries_.erase(old);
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

void Variants::get_later(const LaunchClass& facts, LaunchScale scale, Waiter waiter) {
  std::unique_lock lock(lock_);
  // No draft for a kernel that has outgrown one.
  if (std::ranges::any_of(entries_, [&](const Entry& each) {
        return !each.variant->is_draft() || serves(each.variant->launch_class, facts);
      }))
    scale = {};
  Demand& demand = demand_for(facts);
  demand.is_ordered = true;
  demand.waiters.push_back({scale, std::move(waiter)});
  // An order for tuning may be far back in its line.
  if (demand.waiters.size() > 1) return;
  lock.unlock();
  order(facts, Need::Awaited, scale);
}

Variant Variants::find_or_tune(const LaunchClass& facts) {
  if (Variant own = find(facts)) return own;
  if (const std::lock_guard lock(lock_);
      demand_for(facts).is_ordered || tunings_ > kMostVariants * std::bit_width(uses_))
    return nullptr;
  order(facts, Need::Tuning);
  return nullptr;
}

void Variants::order(const LaunchClass& facts, Need need, const LaunchScale& scale) {
  {
    const std::lock_guard lock(lock_);
    demand_for(facts).is_ordered = true;
    tunings_ += need == Need::Tuning ? 1 : 0;
  }
  compile_in_background(need, [this, alive = Ref<const Counted>(&owner_), facts, scale] { fulfil(facts, scale); });
}

void Variants::fulfil(const LaunchClass& facts, const LaunchScale& scale) noexcept {
  Variant variant;
  std::optional<Error> failure;
  try {
    const GeneratedKernel made = generate(source_, facts, scale);
    variant = load(facts, made.code, made.file);
  } catch (...) {
    failure = Error::current();
  }
  std::vector<Waiting> waiters;
  {
    const auto no_fork = hold_off_fork();
    const std::lock_guard lock(lock_);
    const auto demand = find_demand(facts);
    if (demand == demands_.end()) return;
    waiters.swap(demand->waiters);
    // A failed order stays, so that it is not made again for each launch.
    if (variant) demands_.erase(demand);
  }
  for (size_t index = 0; index < waiters.size(); ++index) {
    auto& [own_scale, waiter] = waiters[index];
    if (variant && !suits(*variant, index < kMostWaitersForDraft ? own_scale : LaunchScale()))
      get_later(facts, {}, std::move(waiter));
    else
      waiter(variant, failure ? &*failure : nullptr);
  }
}

}  // namespace heddle
