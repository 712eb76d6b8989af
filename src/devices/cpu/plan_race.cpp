#include "devices/cpu/plan_race.h"

#include <algorithm>

namespace heddle::cpu {
namespace {

constexpr uint64_t kPaceGroups = 1024;
constexpr uint64_t kLegNanoseconds = 25'000;  // Long enough to warm the caches and the branch predictor.
constexpr uint64_t kEarlyHeats = 12;
// Heats may cost one part in so many of the time.
constexpr uint64_t kEarlyShare = 12, kLateShare = 100;

}  // namespace

PlanRace::Leg PlanRace::next(uint64_t at_hand, uint64_t in_all) {
  if (pace_ == 0) return {leader(), std::min(at_hand, in_all / 256 + 1)};
  if (legs_left_ == 0) {
    leg_groups_ = kLegNanoseconds * kPaceGroups / pace_ + 1;
    const bool early = heats_ < kEarlyHeats;
    uint64_t coming = 0;
    if (early && __builtin_mul_overflow(in_all, pace_, &coming)) coming = UINT64_MAX;
    const uint64_t allowed = (total_ + coming / kPaceGroups) / (early ? kEarlyShare : kLateShare);
    if (at_hand < leg_groups_ || lost_ + leg_groups_ * pace_ / kPaceGroups > allowed) return {leader(), at_hand};
    legs_left_ = plans_;
  }
  // The order changes, because the first leg of a heat may fetch memory for the next.
  return {static_cast<uint32_t>((heats_ + legs_left_) % plans_), std::min(at_hand, leg_groups_)};
}

void PlanRace::record(const Leg& leg, uint64_t nanoseconds) {
  total_ += nanoseconds;
  const uint64_t pace = nanoseconds * kPaceGroups / leg.groups + 1;
  if (leg.plan == leader()) pace_ = pace;
  if (legs_left_ == 0) return;
  paces_[leg.plan] = pace;
  if (--legs_left_ == 0) judge();
}

void PlanRace::judge() {
  const uint64_t best = *std::min_element(paces_, paces_ + plans_);
  uint32_t winner = leader();
  for (uint32_t plan = 0; plan < plans_; ++plan) {
    // An interrupt or a page fault can make one leg look far worse than its plan is.
    const uint64_t pace = std::min(paces_[plan], 3 * best);
    scores_[plan] += pace - scores_[plan] / 16;
    if (plan != leader()) lost_ += (paces_[plan] - best * 3 / 4) * leg_groups_ / kPaceGroups;
  }
  for (uint32_t plan = 0; plan < plans_; ++plan)
    if (scores_[plan] + scores_[plan] / 32 < scores_[winner]) winner = plan;
  if (++heats_ > 2 && winner != leader()) leader_.store(winner, std::memory_order_relaxed);
  if (heats_ == kEarlyHeats) lost_ = total_ / kLateShare;
}

}  // namespace heddle::cpu
