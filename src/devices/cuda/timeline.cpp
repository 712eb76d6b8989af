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
    if (timeline.attendants_ > 0 || timeline.poll(true) || now() - watched.last_change < kPatienceNanoseconds)
      return false;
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

Timeline::Timeline(Session& session) : session_(session) {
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

void Timeline::issue(Command& command, std::string_view kernel, const std::function<void()>& work) {
  std::optional<Error> failure;
  {
    const Session::Scope scope(session_);
    const std::lock_guard lock(mutex_);
    if (!watched_) Watcher::add(shared_from_this());
    watched_ = true;
    Entry& entry = entries_.emplace_back(Entry{&command, kernel});
    command.begin_async();
    ++issued_;
    if (command.is_observed()) last_observed_ = issued_.load();
    try {
      if (command.wants_times()) entry.start = record(true);
      work();
      if (command.wants_times() || command.is_observed()) add_mark(command.wants_times());
      if (command.wants_times()) entry.end = marks_.back().event;
    } catch (...) {
      failure = Error::current();
    }
  }
  if (failure) command.fail(*failure);  // It calls the application, so no lock may be held.
}

bool Timeline::holds(const Command& command) {
  const std::lock_guard lock(mutex_);
  return std::ranges::find(entries_, &command, &Entry::command) != entries_.end();
}

/// Of all entries ever issued.
uint64_t Timeline::count_finished(bool mark) {
  const auto is_finished = [&](Result result) {
    if (result != Result::kNotReady) session_.check(result, "finish its work");
    return result == Result::kSuccess;
  };
  const uint64_t ended = issued_ - entries_.size();
  uint64_t finished = ended;
  for (; !marks_.empty(); marks_.pop_front()) {
    const Mark& first = marks_.front();
    // What has finished is not to blame for a later fault, so that is left for the next poll.
    const Result result = driver().query_event(first.event);
    if (finished > ended ? result != Result::kSuccess : !is_finished(result)) return finished;
    finished = first.count;
    if (!first.timed) spare_events_[0].push_back(first.event);
  }
  if (finished > ended) return finished;
  if (is_finished(driver().query_stream(stream_))) return issued_;
  if (mark) add_mark(false);
  return finished;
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

bool Timeline::poll(bool mark) {
  SmallVector<Entry, 4> finished;
  std::optional<Error> failure;
  {
    const std::lock_guard lock(mutex_);
    if (ending_ || entries_.empty()) return ending_;
    const Session::Scope scope(session_);
    size_t count = 0;
    try {
      count = count_finished(mark) - (issued_ - entries_.size());
      for (size_t i = 0; i < count; ++i) read_times(entries_[i]);
    } catch (...) {
      failure = Error::current();
      count = entries_.size();
      marks_.clear();
    }
    if (count == 0) return true;
    for (; count > 0; --count, entries_.pop_front()) finished.push_back(entries_.front());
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

bool Timeline::attend(const Command& command) {
  if (const std::lock_guard lock(mutex_); entries_.empty() && !ending_) return false;
  const uint64_t issued = issued_;
  ++attendants_;
  poll_until([&] { return !poll(issued_ != issued) || command.has_ended(); });
  --attendants_;
  return true;
}

}  // namespace heddle::cuda
