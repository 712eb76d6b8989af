#pragma once
#include <atomic>
#include <cstdint>

#include "protocol/launch_abi.h"

namespace heddle::cpu {

/// A kernel may come in several plans that give the same results, when the faster depends on the data or the CPU.
/// Now and then one thread runs a trial, a few groups on each plan in turn. All other groups run on the leading plan.
class PlanRace {
 public:
  /// The next groups to run.
  struct Batch {
    uint32_t plan;
    uint64_t groups;
  };

  explicit PlanRace(uint32_t plans) : plans_(plans) {}
  uint32_t leader() const { return leader_.load(std::memory_order_relaxed); }

  /// Makes the caller the one thread that may use the two functions below, until unlock(). False with a single plan.
  bool try_lock() { return plans_ > 1 && !locked_.exchange(true, std::memory_order_acquire); }
  void unlock() { locked_.store(false, std::memory_order_release); }

  /// `at_hand` groups are ready, and this thread's share of the launch is about `in_all`.
  Batch next(uint64_t at_hand, uint64_t in_all);
  /// How long that batch took.
  void record(const Batch& batch, uint64_t nanoseconds);

 private:
  void judge();

  const uint32_t plans_;
  std::atomic<uint32_t> leader_{0};
  // Integers, because the host may have floating-point traps on.
  alignas(64) std::atomic<bool> locked_{false};
  uint64_t unit_time_ = 0;  ///< The leader's nanoseconds for 1024 groups, lately.
  uint64_t total_ = 0, lost_ = 0;
  uint64_t trials_ = 0;
  uint32_t batches_left_ = 0;  ///< Of the current trial.
  uint64_t unit_times_[protocol::kMostPlans] = {}, scores_[protocol::kMostPlans] = {};
  uint64_t batch_groups_ = 0;
};

}  // namespace heddle::cpu
