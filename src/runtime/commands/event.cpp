#include "runtime/commands/event.h"

#include <algorithm>

#include "runtime/commands/command.h"

namespace heddle {
namespace {

std::atomic<bool> process_ending{false};

class Notification final : public Task {
 public:
  Notification(Event& event, Event::Callback callback, cl_int status, void* data)
      : event_(&event), callback_(callback), status_(status), data_(data) {}

  /// A callback can cause the next, without end. So past some depth a worker takes over, on a fresh stack.
  void deliver() {
    constexpr int kDeepest = 8;
    static thread_local int depth = 0;
    if (depth == kDeepest) {
      static const uint32_t lane = ThreadPool::next_lane();
      return ThreadPool::get().submit(*new Notification(*this), lane, Urgency::Urgent);
    }
    ++depth;
    callback_(wrap(event_.get()), status_, data_);
    --depth;
  }

  void run_on_worker() noexcept override { std::unique_ptr<Notification>(this)->deliver(); }

 private:
  Ref<Event> event_;
  Event::Callback callback_;
  cl_int status_;
  void* data_;
};

}  // namespace

void note_process_ending() { process_ending = true; }
bool is_process_ending() { return process_ending; }

void Event::add_callback(cl_int trigger, Callback callback, void* data) {
  std::unique_lock lock(lock_);
  has_callbacks_ = true;
  const cl_int current = status_.load();
  if (current > trigger) return callbacks_.push_back({trigger, callback, data});
  lock.unlock();
  Notification(*this, callback, current < 0 ? current : trigger, data).deliver();
}

bool Event::add_dependent(Dependent dependent) {
  const std::lock_guard lock(lock_);
  if (has_ended()) return false;
  // API spec, "Event Objects": it is not deleted while a command waits for it. A command keeps itself alive anyway.
  if (is_user_event() && dependents_.empty()) add_reference();
  dependents_.push_back(dependent);
  return true;
}

std::vector<Ref<Event>> Event::waiting_commands() {
  std::vector<Ref<Event>> commands;
  const std::lock_guard lock(lock_);
  if (!has_ended())
    for (const Dependent& dependent : dependents_) commands.emplace_back(dependent.command);
  return commands;
}

void Event::call_back(cl_int status) {
  if (status < 0 && process_ending) return;
  std::vector<Listener> due;
  {
    const std::lock_guard lock(lock_);
    for (const cl_int trigger : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE})
      for (const Listener& each : callbacks_)
        if (each.trigger == trigger && trigger >= status) due.push_back(each);
    std::erase_if(callbacks_, [&](const Listener& each) { return each.trigger >= status; });
  }
  for (const Listener& each : due)
    Notification(*this, each.callback, status < 0 ? status : each.trigger, each.data).deliver();
}

void Event::advance(cl_int status) {
  status_ = status;
  if (has_callbacks_) call_back(status);
}

Command* Event::end(cl_int status, bool keep_one) {
  bool sleepers = false;
  {
    const std::lock_guard lock(lock_);
    status_.store(status, std::memory_order_release);
    sleepers = sleeping_.load(std::memory_order_relaxed);
    sleeping_.store(0, std::memory_order_relaxed);
  }
  if (sleepers) futex_wake(sleeping_);
  // A callback may take long, and the next command must not wait for it.
  const bool has_callbacks = has_callbacks_.load(std::memory_order_relaxed);
  Command* kept = nullptr;
  for (const auto [command, shares_failure] : dependents_) {
    if (!command->unblock(shares_failure && status < 0)) continue;
    if (keep_one && !kept && !has_callbacks) {
      kept = command;
    } else {
      command->submit(has_callbacks ? Urgency::Lazy : Urgency::Urgent);
    }
  }
  if (has_callbacks) call_back(status);
  return kept;
}

cl_int Event::sleep_until_ended() {
  constexpr uint64_t kSpinNanoseconds = 20'000;
  if (spin_until(kSpinNanoseconds, [&] { return has_ended(); })) return status();
  for (;;) {
    {
      const std::lock_guard lock(lock_);
      if (has_ended()) return status();
      sleeping_.store(1, std::memory_order_relaxed);
    }
    futex_wait(sleeping_, 1);
  }
}

bool UserEvent::try_resolve(cl_int status) {
  if (resolved_.exchange(true)) return false;
  const Ref<Event> alive(this);
  end(status, false);
  if (!dependents_.empty()) drop_reference();
  return true;
}

}  // namespace heddle
