#include "devices/cuda/plan_race.h"

#include <gtest/gtest.h>

namespace heddle::cuda {
namespace {

/// Returns how often each plan ran.
std::vector<int> launch(PlanRace& race, const std::vector<uint64_t>& times, int launches) {
  std::vector<int> runs(times.size());
  for (int i = 0; i < launches; ++i) {
    const std::optional<size_t> trial = race.next_trial();
    ++runs[trial.value_or(race.leader())];
    if (trial) race.record(*trial, times[*trial], 10);
  }
  return runs;
}

TEST(PlanRace, TheFastestLeadsAndASlowPlanRunsOnce) {
  PlanRace race;
  for (int i = 0; i < 3; ++i) race.add_plan();
  EXPECT_EQ(launch(race, {1000, 5000, 700, 740}, 100), (std::vector{1, 1, 94, 4}));
  EXPECT_TRUE(race.is_decided());
}

TEST(PlanRace, AGainWithinTheNoiseChangesNothing) {
  PlanRace race;
  race.add_plan();
  launch(race, {1000, 995}, 100);
  EXPECT_EQ(race.leader(), 0);
}

TEST(PlanRace, ARematchFollowsTheData) {
  PlanRace race;
  race.add_plan();
  launch(race, {1000, 600}, 100);
  EXPECT_EQ(race.leader(), 1);
  launch(race, {1000, 1500}, 2000);
  EXPECT_EQ(race.leader(), 0);
}

TEST(PlanRace, LaunchesThatOverlapARoundRunTheLeader) {
  PlanRace race;
  race.add_plan();
  EXPECT_TRUE(race.next_trial() && race.next_trial());
  EXPECT_FALSE(race.next_trial());
}

}  // namespace
}  // namespace heddle::cuda
