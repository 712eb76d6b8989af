#include "devices/cpu/plan_race.h"

#include <algorithm>

namespace heddle::cpu {
namespace {

constexpr uint64_t kUnitGroups = 1024;
constexpr uint64_t kBatchNanoseconds = 25'000;  // Long enough to warm the caches and the branch predictor.
constexpr uint64_t kEarlyTrials = 12;
// Trials may cost one part in so many of the time.
constexpr uint64_t kEarlyShare = 12, kLateShare = 100;

}  // namespace

PlanRace::Batch PlanRace::next(uint64_t at_hand, uint64_t in_all) {
  if (unit_time_ == 0) return {leader(), std::min(at_hand, in_all / 256 + 1)};
  if (batches_left_ == 0) {
    batch_groups_ = kBatchNanoseconds * kUnitGroups / unit_time_ + 1;
    const bool early = trials_ < kEarlyTrials;
    uint64_t coming = 0;
    if (early && __builtin_mul_overflow(in_all, unit_time_, &coming)) coming = UINT64_MAX;
    const uint64_t allowed = (total_ + coming / kUnitGroups) / (early ? kEarlyShare : kLateShare);
    if (at_hand < batch_groups_ || lost_ + batch_groups_ * unit_time_ / kUnitGroups > allowed)
      return {leader(), at_hand};
    batches_left_ = plans_;
  }
  // The order changes, because the first batch of a trial may fetch memory for the next.
  return {static_cast<uint32_t>((trials_ + batches_left_) % plans_), std::min(at_hand, batch_groups_)};
}

void PlanRace::record(const Batch& batch, uint64_t nanoseconds) {
  total_ += nanoseconds;
  const uint64_t unit_time = nanoseconds * kUnitGroups / batch.groups + 1;
  if (batch.plan == leader()) unit_time_ = unit_time;
  if (batches_left_ == 0) return;
  unit_times_[batch.plan] = unit_time;
  if (--batches_left_ == 0) judge();
}

void PlanRace::judge() {
  const uint64_t best = *std::min_element(unit_times_, unit_times_ + plans_);
  uint32_t winner = leader();
  for (uint32_t plan = 0; plan < plans_; ++plan) {
    // An interrupt or a page fault can make one batch look far worse than its plan is.
    const uint64_t unit_time = std::min(unit_times_[plan], 3 * best);
    scores_[plan] += unit_time - scores_[plan] / 16;
    if (plan != leader()) lost_ += (unit_times_[plan] - best * 3 / 4) * batch_groups_ / kUnitGroups;
  }
  for (uint32_t plan = 0; plan < plans_; ++plan)
    if (scores_[plan] + scores_[plan] / 32 < scores_[winner]) winner = plan;
  if (++trials_ > 2 && winner != leader()) leader_.store(winner, std::memory_order_relaxed);
  if (trials_ == kEarlyTrials) lost_ = total_ / kLateShare;
}

}  // namespace heddle::cpu
