#include "runtime/host/cores.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <future>
#include <thread>

namespace heddle {
namespace {

TEST(CoreDetour, KeepsAThreadOffTheWakersCoreOnlyUntilItRuns) {
  const uint64_t all = CoreSet::of(0).count();
  if (all == 1) GTEST_SKIP() << "the process has one core";
  CoreDetour detour;
  std::promise<pid_t> started;
  std::promise<int> woken_from;
  std::thread sleeper([&] {
    started.set_value(gettid());
    const int wakers = woken_from.get_future().get();
    EXPECT_NE(sched_getcpu(), wakers);
    EXPECT_EQ(CoreSet::of(0).count(), all - 1);
    detour.end();
    EXPECT_EQ(CoreSet::of(0).count(), all);
  });
  std::thread waker([&] {
    const int here = sched_getcpu();
    CoreSet one;
    CPU_SET_S(here, sizeof one.sets, one.sets);
    EXPECT_EQ(sched_setaffinity(0, sizeof one.sets, one.sets), 0);
    detour.begin(started.get_future().get());
    woken_from.set_value(here);
  });
  waker.join();
  sleeper.join();
}

}  // namespace
}  // namespace heddle
