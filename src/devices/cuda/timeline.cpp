#include "devices/cuda/timeline.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>

#include "runtime/host/threads.h"

namespace heddle::cuda {

/// Polls the timelines that nobody waits for. It keeps an idle one for a while, so that a program which launches in a
/// loop never pays for waking it.
class Watcher {
 public:
  static void add(std::shared_ptr<Timeline> timeline) {
    static auto* const watcher = new Watcher;
    const std::lock_guard lock(watcher->mutex_);
    watcher->arrivals_.push_back({std::move(timeline), now(), 0});
    watcher->arrived_.notify_one();
  }

 private:
  static constexpr uint64_t kPatienceNanoseconds = 20'000'000;
  static constexpr uint64_t kShortestSleepNanoseconds = 100'000;
  static constexpr uint64_t kLongestSleepNanoseconds = 1'000'000;
  static constexpr uint64_t kBurst = 4;
  static constexpr uint64_t kVisitsPerPoll = 8;

  struct Watched {
    std::shared_ptr<Timeline> timeline;
    uint64_t last_change;
    uint64_t issued;
    uint64_t skipped = 0;
  };

  Watcher() {
    const auto body = [](void* watcher) -> void* { static_cast<Watcher*>(watcher)->run(); };
    require(start_thread(body, this), CL_OUT_OF_HOST_MEMORY, "the thread that watches the GPU cannot be started");
  }

  /// Returns whether to stop watching it.
  static bool visit(Watched& watched) {
    Timeline& timeline = *watched.timeline;
    const uint64_t issued = timeline.issued_, fresh = issued - std::exchange(watched.issued, issued);
    if (fresh > 0) watched.last_change = now();
    // A poll holds up the thread that launches, so a burst whose commands nobody can see end is mostly left alone.
    if (fresh >= kBurst && timeline.last_observed_ + fresh <= issued && ++watched.skipped % kVisitsPerPoll != 0)
      return false;
    if (timeline.attendants_ > 0 || timeline.poll(true)) return false;
    if (timeline.session_.commands_under_way == 0) timeline.session_.release_all();
    if (now() - watched.last_change < kPatienceNanoseconds) return false;
    const std::lock_guard lock(timeline.mutex_);
    timeline.watched_ = !timeline.entries_.empty();
    return !timeline.watched_;
  }

  [[noreturn]] void run() {
    pthread_setname_np(pthread_self(), "heddle-gpu");
    for (std::vector<Watched> all;;) {
      uint64_t sleep = kLongestSleepNanoseconds;
      for (const Watched& each : all)
        sleep = std::min(sleep, kShortestSleepNanoseconds + (now() - each.last_change) / 64);
      {
        std::unique_lock lock(mutex_);
        const auto has_arrivals = [&] { return !arrivals_.empty(); };
        all.empty() ? arrived_.wait(lock, has_arrivals)
                    : void(arrived_.wait_for(lock, std::chrono::nanoseconds(sleep), has_arrivals));
        all.insert(all.end(), arrivals_.begin(), arrivals_.end());
        arrivals_.clear();
      }
      for (size_t i = all.size(); i-- > 0;)
        if (visit(all[i])) all.erase(all.begin() + static_cast<ptrdiff_t>(i));
    }
  }

  std::mutex mutex_;  ///< Guards arrivals_.
  std::condition_variable arrived_;
  std::vector<Watched> arrivals_;
};

Timeline::Timeline(Card& card) : card_(card), session_(card.session) {
  const Session::Scope scope(session_);
  stream_ = session_.create_stream();
}

Timeline::~Timeline() {
  const Session::Scope scope(session_);
  for (const auto& events : spare_events_)
    for (const EventHandle event : events) driver().destroy_event(event);
  driver().destroy_stream(stream_);
}

EventHandle Timeline::record(bool timed) {
  std::vector<EventHandle>& spare = spare_events_[timed];
  if (EventHandle fresh = nullptr; spare.empty()) {
    session_.check(driver().create_event(&fresh, timed ? 0 : kEventWithoutTiming), "create an event");
    spare.push_back(fresh);
  }
  const EventHandle event = spare.back();
  session_.check(driver().record_event(event, stream_), "record an event");
  spare.pop_back();
  return event;
}

void Timeline::add_mark(bool timed) { marks_.push_back({issued_, record(timed), timed}); }

void Timeline::hold_up(StreamHandle stream, uint64_t count) {
  const Session::Scope scope(session_);
  const std::lock_guard lock(mutex_);
  if (finished_ >= count) return;
  if (marks_.empty() || marks_.back().count < count) add_mark(false);
  const Mark& mark = *std::ranges::lower_bound(marks_, count, {}, &Mark::count);
  session_.check(driver().wait_for_event(stream, mark.event, 0), "wait for another stream");
}

void Timeline::admit(Command& command) {
  command.ticket.lane = this;
  SmallVector<Command::Ticket, 4> latest;
  for (const Ref<Command>& earlier : command.awaited()) {
    auto* const known = std::ranges::find(latest, earlier->ticket.lane, &Command::Ticket::lane);
    if (known != latest.end())
      known->number = std::max(known->number, earlier->ticket.number);
    else if (of(*earlier) != this)
      latest.push_back(earlier->ticket);
  }
  for (const auto& [lane, number] : latest) static_cast<Timeline*>(lane)->hold_up(stream_, number);
}

void Timeline::drain() {
  const Session::Scope scope(session_);
  session_.wait(stream_);
  card_.reads.deliver();
}

void Timeline::issue(Command& command, std::string_view kernel, const std::function<void(Resources&)>& work) {
  std::optional<Error> failure;
  {
    const Session::Scope scope(session_);
    const std::lock_guard lock(mutex_);
    if (!watched_) Watcher::add(shared_from_this());
    watched_ = true;
    Entry& entry = entries_.emplace_back(Entry{&command, kernel});
    command.begin_async();
    command.ticket.number = ++issued_;
    ++session_.commands_under_way;
    if (command.is_observed()) last_observed_ = issued_.load();
    try {
      if (command.wants_times()) entry.start = record(true);
      work(entry.resources);
      if (command.wants_times() || command.is_observed()) add_mark(command.wants_times());
      if (command.wants_times()) entry.end = marks_.back().event;
    } catch (...) {
      failure = Error::current();
    }
  }
  if (failure) command.fail(*failure);  // It calls the application, so no lock may be held.
}

void Timeline::count_finished(bool mark) {
  const auto is_finished = [&](Result result) {
    if (result != Result::kNotReady) session_.check(result, "finish its work");
    return result == Result::kSuccess;
  };
  for (; !marks_.empty(); marks_.pop_front()) {
    const Mark& first = marks_.front();
    // What has finished is not to blame for a later fault, so that is left for the next poll.
    const Result result = driver().query_event(first.event);
    if (finished_ > ended_ ? result != Result::kSuccess : !is_finished(result)) return;
    finished_ = std::max(finished_, first.count);
    if (!first.timed) spare_events_[0].push_back(first.event);
  }
  if (finished_ > ended_) return;
  if (is_finished(driver().query_stream(stream_)))
    finished_ = issued_;
  else if (mark)
    add_mark(false);
}

void Timeline::read_times(Entry& entry) {
  for (const EventHandle event : {entry.start, entry.end})
    if (event) spare_events_[1].push_back(event);
  float milliseconds = 0;
  if (!entry.end || driver().elapsed_milliseconds(&milliseconds, entry.start, entry.end) != Result::kSuccess) return;
  const auto duration = static_cast<uint64_t>(milliseconds * 1e6);
  // The two clocks agree only to some microseconds, and commands must still appear in order and in the past.
  entry.started = std::max(
      {std::min(session_.time_of(entry.start), now() - duration), last_end_, entry.command->times().submitted});
  last_end_ = entry.ended = entry.started + duration;
}

/// Returns the timeline, if any, that must end a command before the next one here may end.
std::shared_ptr<Timeline> Timeline::take_finished(bool mark, std::vector<Entry>& finished,
                                                  std::optional<Error>& failure) {
  try {
    count_finished(mark);
  } catch (...) {
    failure = Error::current();
    finished_ = issued_;
    marks_.clear();
  }
  if (finished_ > ended_) card_.reads.deliver();
  for (; finished_ > ended_; ++ended_, --session_.commands_under_way, entries_.pop_front()) {
    Entry& entry = entries_.front();
    for (const Ref<Command>& earlier : entry.command->awaited())
      if (!failure && of(*earlier) != this && !earlier->has_ended()) return of(*earlier)->shared_from_this();
    try {
      if (!failure) read_times(entry);
    } catch (...) {  // NOLINT(bugprone-empty-catch): a later kernel's fault, which the next poll finds.
    }
    finished.push_back(std::move(entry));
  }
  return nullptr;
}

bool Timeline::poll(bool mark) {
  std::shared_ptr<Timeline> behind;
  const bool any_left = end_finished(mark, behind);
  // One step only: two timelines can each be behind the other, by turns.
  if (const std::shared_ptr<Timeline> other = behind) other->end_finished(false, behind);
  return any_left;
}

bool Timeline::end_finished(bool mark, std::shared_ptr<Timeline>& behind) {
  std::vector<Entry> finished;
  std::optional<Error> failure;
  {
    const std::lock_guard lock(mutex_);
    if (ending_ || entries_.empty()) return ending_;
    const Session::Scope scope(session_);
    behind = take_finished(mark, finished, failure);
    if (finished.empty()) return true;
    ending_ = true;
  }
  for (const Entry& entry : finished) {
    if (failure && entry.kernel.empty()) entry.command->fail(*failure);
    if (failure && !entry.kernel.empty())
      entry.command->fail({failure->code(), "kernel '{}' did not finish: {}", entry.kernel, failure->reason()});
    entry.command->end_async(entry.started, entry.ended);
  }
  const std::lock_guard lock(mutex_);
  ending_ = false;
  return !entries_.empty();
}

bool Timeline::attend(std::span<const std::shared_ptr<Timeline>> timelines, const Command& command) {
  const auto is_busy = [](const std::shared_ptr<Timeline>& each) {
    const std::lock_guard lock(each->mutex_);
    return !each->entries_.empty() || each->ending_;
  };
  if (std::ranges::none_of(timelines, is_busy)) return false;
  SmallVector<uint64_t, 8> issued;
  for (const auto& each : timelines) {
    issued.push_back(each->issued_);
    ++each->attendants_;
  }
  poll_until([&] {
    bool any_left = false;
    for (size_t i = 0; i < timelines.size(); ++i) any_left |= timelines[i]->poll(timelines[i]->issued_ != issued[i]);
    return !any_left || command.has_ended();
  });
  for (const auto& each : timelines) --each->attendants_;
  return true;
}

}  // namespace heddle::cuda
