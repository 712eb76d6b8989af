#include "devices/cuda/plan_race.h"

#include <algorithm>

namespace heddle::cuda {
namespace {

constexpr uint32_t kMostRounds = 4;
/// Shares of the best time. A plan must gain the first to take the lead, and drops out when the second behind.
constexpr uint64_t kLeadShare = 64, kDropShare = 8;
/// The data may change, and a first race may have met launches that differ. Rematches grow rare, to cost little.
constexpr uint64_t kFirstRematch = 1024, kRematchGrowth = 4;

}  // namespace

bool PlanRace::is_decided() const { return contenders_.empty() && std::ranges::none_of(plans_, &Plan::is_due); }

void PlanRace::start_race() {
  const bool is_rematch = launches_ >= std::max(next_rematch_, kFirstRematch);
  if (is_rematch) next_rematch_ = launches_ * kRematchGrowth;
  for (size_t index = 0; index < plans_.size(); ++index) {
    Plan& plan = plans_[index];
    if (index != leader_ && (plan.is_due || (is_rematch && !plan.is_hopeless))) contenders_.push_back(index);
    plan.is_due = false;
    plan.time = 0;
  }
  if (!contenders_.empty()) contenders_.push_back(leader_);
  rounds_ = 0;
}

std::optional<size_t> PlanRace::next_trial() {
  ++launches_;
  if (contenders_.empty()) start_race();
  if (started_ == contenders_.size()) return std::nullopt;
  // The order changes, since a program's launches may alternate between light and heavy.
  return contenders_[(started_++ + rounds_) % contenders_.size()];
}

void PlanRace::record(size_t plan, uint64_t time, uint64_t noise) {
  plans_[plan].time += time;
  noise_ = noise;
  if (++recorded_ == contenders_.size()) judge_round();
}

void PlanRace::judge_round() {
  started_ = recorded_ = 0;
  const auto time_of = [&](size_t plan) { return plans_[plan].time; };
  const size_t fastest = std::ranges::min(contenders_, {}, time_of);
  const uint64_t best = time_of(fastest);
  if (best + best / kLeadShare < time_of(leader_)) leader_ = fastest;
  std::erase_if(contenders_, [&](size_t plan) {
    plans_[plan].is_hopeless = plan != 0 && time_of(plan) > 2 * best + noise_;
    return time_of(plan) > best + best / kDropShare + noise_;
  });
  if (++rounds_ == kMostRounds || contenders_.size() == 1) contenders_.clear();
}

}  // namespace heddle::cuda
