#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace heddle::cuda {

/// Finds the fastest of a kernel's plans by timing the program's own launches. In a round each contender runs once.
/// Those that fall behind drop out, and after a few rounds the leader runs alone until a rematch. Not thread-safe.
class PlanRace {
 public:
  /// The first plan is number 0, and each further one gets the next.
  void add_plan() { plans_.emplace_back(); }
  size_t leader() const { return leader_; }
  bool is_decided() const;

  /// The plan to time in the next launch, if any. Its time must then be recorded.
  std::optional<size_t> next_trial();
  /// `noise` is how far `time` may be off. Both are for the same amount of work in every call.
  void record(size_t plan, uint64_t time, uint64_t noise);

 private:
  struct Plan {
    bool is_due = true;  ///< It is to take part in the next race.
    bool is_hopeless = false;
    uint64_t time = 0;  ///< In all rounds of this race.
  };

  void start_race();
  void judge_round();

  std::vector<Plan> plans_{Plan{.is_due = false}};
  size_t leader_ = 0;
  std::vector<size_t> contenders_;     ///< Empty between races.
  size_t started_ = 0, recorded_ = 0;  ///< In this round.
  uint32_t rounds_ = 0;
  uint64_t noise_ = 0;
  uint64_t launches_ = 0;
  uint64_t next_rematch_ = 0;
};

}  // namespace heddle::cuda
