#include "devices/cuda/gpu_kernel.h"

#include <algorithm>
#include <bit>
#include <deque>

#include "devices/cuda/plan_race.h"
#include "devices/gpu/driver_exit.h"
#include "devices/gpu/launch_policy.h"
#include "runtime/base/diagnostics.h"
#include "runtime/commands/event.h"
#include "runtime/compile/background.h"
#include "runtime/compile/compiler.h"
#include "support/settings.h"

namespace heddle::cuda {
namespace {

/// Larger code takes long to compile, and has enough in one work-item to keep the card busy.
constexpr size_t kMostPtxBytesToRace = 96 << 10;
/// In a shorter launch, starting it is most of the time.
constexpr uint64_t kLeastNanosecondsToRace = 30'000;
/// A launch of few work-items that takes less than this was most likely held up by something else.
constexpr uint64_t kFewItems = 1 << 12, kLeastNanosecondsOfFewItems = 1'000'000;
constexpr uint64_t kNoiseNanoseconds = 10'000;
/// Launches may differ in size, so times are scaled to this many work-items.
constexpr uint64_t kUnitItems = 1 << 20;

}  // namespace

class GpuKernel::Rivals : public std::enable_shared_from_this<Rivals> {
 public:
  struct Plan {
    std::shared_ptr<const GpuCode> code;
    protocol::LaunchClass facts;  ///< Not for the first, whose are the variant's.
    uint32_t number = 0;          ///< For rival_class().
  };
  enum class Timing : uint8_t { None, Probe, Race };
  struct Choice {
    size_t index;
    const Plan& plan;
    Timing timing;
  };

  Rivals(Card& card, std::shared_ptr<const GpuCode> first, const Hash& ptx)
      : card(card), plans_{{std::move(first)}}, known_ptx_{ptx} {}

  Choice choose() {
    const std::lock_guard lock(mutex_);
    if (!ordered_) return {0, plans_[0], std::has_single_bit(++launches_) ? Timing::Probe : Timing::None};
    const std::optional<size_t> trial = race_.next_trial();
    const size_t index = trial.value_or(race_.leader());
    return {index, plans_[index], trial ? Timing::Race : Timing::None};
  }

  const Plan& leader() {
    const std::lock_guard lock(mutex_);
    return plans_[race_.leader()];
  }

  Choice numbered(size_t index) {
    const std::lock_guard lock(mutex_);
    return {index, plans_[index], Timing::None};
  }

  size_t count() {
    const std::lock_guard lock(mutex_);
    return plans_.size();
  }

  bool is_settled() {
    const std::lock_guard lock(mutex_);
    return compiling_ == 0 && race_.is_decided();
  }

  void record(size_t plan, const protocol::KernelInfo& kernel, uint64_t items, uint64_t nanoseconds) {
    const std::lock_guard lock(mutex_);
    race_.record(plan, nanoseconds * kUnitItems / items, kNoiseNanoseconds * kUnitItems / items);
    if (diagnostics.explain)
      print_diagnostic(format("kernel '{}': plan {} took {} ns, and plan {} leads\n", kernel.name, plans_[plan].number,
                              nanoseconds, plans_[race_.leader()].number));
  }

  void order(const Ref<Executable>& executable, const protocol::KernelInfo& kernel, const protocol::LaunchClass& own) {
    if (ordered_.exchange(true)) return;
    for (uint32_t number = 1; const auto facts = gpu::rival_class(own, number); ++number) {
      ++compiling_;
      compile_in_background(Need::Tuning, [self = shared_from_this(), executable, &kernel, facts, number] {
        try {
          if (!is_process_ending()) self->compile(*executable, kernel, *facts, number);
        } catch (...) {  // NOLINT(bugprone-empty-catch): the plans at hand are still right.
        }
        --self->compiling_;
      });
    }
  }

  Card& card;

 private:
  void compile(Executable& executable, const protocol::KernelInfo& kernel, const protocol::LaunchClass& facts,
               uint32_t number) {
    const protocol::Module& module = executable.module();
    const protocol::KernelCode code =
        generate({executable.device(), module, hash_bytes(module.ir), kernel}, facts).code;
    const Hash ptx = hash_bytes(code.image);
    {
      const std::lock_guard lock(mutex_);
      if (std::ranges::count(known_ptx_, ptx) > 0) return;
      known_ptx_.push_back(ptx);
    }
    Plan plan{std::make_shared<GpuCode>(card, kernel, code), facts, number};
    const std::lock_guard lock(mutex_);
    plans_.push_back(std::move(plan));
    race_.add_plan();
  }

  std::atomic<bool> ordered_{false};
  std::atomic<uint32_t> compiling_{0};

  std::mutex mutex_;  ///< Guards what follows.
  std::deque<Plan> plans_;
  std::vector<Hash> known_ptx_;
  PlanRace race_;
  uint64_t launches_ = 0;  ///< Until rivals are ordered.
};

/// Times one launch, and reports when its command has ended.
class GpuKernel::Trial {
 public:
  Trial(std::shared_ptr<Rivals> rivals, const Rivals::Choice& choice, const KernelLaunch& launch)
      : rivals_(std::move(rivals)),
        plan_(choice.index),
        is_race_(choice.timing == Rivals::Timing::Race),
        variant_(launch.variant),
        executable_(launch.executable),
        kernel_(launch.kernel),
        items_(launch.range.items()) {}
  Trial(const Trial&) = delete;

  ~Trial() {
    const auto alive = gpu::delay_exit();
    if (!alive) return;
    const Session::Scope scope(rivals_->card.session);
    float milliseconds = 0;
    const bool is_known = driver().elapsed_milliseconds(&milliseconds, events_[0], events_[1]) == Result::kSuccess;
    for (const EventHandle event : events_)
      if (event) driver().destroy_event(event);
    const auto nanoseconds = static_cast<uint64_t>(milliseconds * 1e6);
    try {
      if (is_race_)
        rivals_->record(plan_, kernel_, items_, is_known ? nanoseconds : kFailedNanoseconds);
      else if (nanoseconds >= (items_ < kFewItems ? kLeastNanosecondsOfFewItems : kLeastNanosecondsToRace))
        rivals_->order(executable_, kernel_, variant_->launch_class);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the plans at hand are still right.
    }
  }

  template <class Work>
  void time(StreamHandle stream, const Work& work) {
    for (EventHandle& event : events_) Session::check(driver().create_event(&event, 0), "create an event");
    Session::check(driver().record_event(events_[0], stream), "record an event");
    work();
    Session::check(driver().record_event(events_[1], stream), "record an event");
  }

 private:
  static constexpr uint64_t kFailedNanoseconds = uint64_t{1} << 40;

  const std::shared_ptr<Rivals> rivals_;
  const size_t plan_;
  const bool is_race_;
  const Variant variant_;
  const Ref<Executable> executable_;  ///< Owns the kernel.
  const protocol::KernelInfo& kernel_;
  const uint64_t items_;
  EventHandle events_[2] = {};
};

GpuKernel::GpuKernel(Card& card, const protocol::KernelInfo& kernel, const protocol::KernelCode& code)
    : code_(std::make_shared<GpuCode>(card, kernel, code)),
      rivals_(code.image.size() <= kMostPtxBytesToRace && code.item_bytes == 0 && !kernel.uses_printf &&
                      settings::kWidth.number() == 0 && settings::kPlan.number() == 0 && compiler_available()
                  ? std::make_shared<Rivals>(card, code_, hash_bytes(code.image))
                  : nullptr) {}

uint32_t GpuKernel::plans() const { return rivals_ ? rivals_->count() : 1; }

bool GpuKernel::is_settled() const { return !rivals_ || rivals_->is_settled(); }

void GpuKernel::start(BoundLaunch& launch, StreamHandle stream) const {
  if (!rivals_) return code_->start(launch, launch_class, stream);
  const std::optional<Rehearsal>& rehearsal = launch.launch.rehearsal;
  const Rivals::Choice choice = rehearsal ? rivals_->numbered(rehearsal->plan) : rivals_->choose();
  const auto work = [&] {
    choice.plan.code->start(launch, choice.index == 0 ? launch_class : choice.plan.facts, stream);
  };
  if (choice.timing == Rivals::Timing::None) return work();
  const auto trial = std::make_shared<Trial>(rivals_, choice, launch.launch);
  launch.resources.push_back(trial);
  trial->time(stream, work);
}

void GpuKernel::start_leader(BoundLaunch& launch, StreamHandle stream) const {
  if (!rivals_) return code_->start(launch, launch_class, stream);
  const Rivals::Plan& plan = rivals_->leader();
  plan.code->start(launch, plan.number == 0 ? launch_class : plan.facts, stream);
}

}  // namespace heddle::cuda
