#include "runtime/host/thread_pool.h"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "runtime/host/threads.h"

namespace heddle {
namespace {

constexpr uint64_t kSpinNanoseconds = 60'000;
constexpr uint64_t kGraceNanoseconds = 1'500;  // For the submitter to come back and run its task itself.
constexpr uint64_t kPollNanoseconds = 100'000;
constexpr int kQuietPolls = 8;
constexpr int kWakeFanOut = 3;

std::atomic<uint32_t> lanes_given{0};

/// Where this thread starts in shared work. It is the same each time, so that it finds its data still in its cache.
thread_local uint32_t home_part = 0;

class OneChunk final : public SharedWork::Chunks {
 public:
  explicit OneChunk(uint64_t count) : left_(count) {}
  bool next(uint64_t& first, uint64_t& end) override {
    first = 0;
    end = std::exchange(left_, 0);
    return end > 0;
  }

 private:
  uint64_t left_;
};

}  // namespace

/// Shared work, cut into one part for each thread. A thread eats its own part in shrinking chunks, then the others.
struct alignas(64) ThreadPool::Job {
  static constexpr uint32_t kOpen = 1U << 31;
  static constexpr uint32_t kUrgent = 1U << 30;
  static constexpr uint32_t kOwnerAsleep = 1U << 29;
  static constexpr uint32_t kHelpers = kOwnerAsleep - 1;

  struct alignas(64) Part {
    std::atomic<uint64_t> next{0};
    uint64_t end = 0;
  };

  class Cursor final : public SharedWork::Chunks {
   public:
    explicit Cursor(Job& job) : job_(job), part_(home_part % job.threads), left_(job.threads) {}
    bool next(uint64_t& first, uint64_t& end) override {
      for (; left_ > 0; --left_, part_ = part_ + 1 == job_.threads ? 0 : part_ + 1) {
        Part& part = job_.parts[part_];
        for (first = part.next.load(std::memory_order_relaxed); first < part.end;) {
          end = first + std::min(part.end - first, std::max(job_.grain, (part.end - first) / 8));
          if (part.next.compare_exchange_weak(first, end, std::memory_order_relaxed)) return true;
        }
      }
      return false;
    }

   private:
    Job& job_;
    uint32_t part_;
    uint32_t left_;
  };

  bool wants_help(uint32_t seen) const {
    return (seen & kOpen) && (seen & kHelpers) + 1 < most_threads.load(std::memory_order_relaxed);
  }

  /// Returns once no chunk is left, so nobody else need join.
  void take_part() {
    Cursor cursor(*this);
    work->work(cursor);
    state.fetch_and(~kOpen);
  }

  void wait_for_helpers() {
    if (spin_until(4 * kSpinNanoseconds, [&] { return (state.load() & kHelpers) == 0; })) return;
    for (uint32_t seen = state.fetch_or(kOwnerAsleep) | kOwnerAsleep; seen & kHelpers; seen = state.load())
      futex_wait(state, seen);
  }

  std::atomic<bool> claimed{false};
  std::atomic<uint32_t> state{0};
  std::atomic<uint32_t> most_threads{0};  ///< `threads`, for those who have not joined.
  SharedWork* work = nullptr;
  uint64_t grain = 1;
  uint32_t threads = 1;
  std::unique_ptr<Part[]> parts;
};

std::atomic<ThreadPool*> ThreadPool::instance_{nullptr};

ThreadPool::ThreadPool() : size_(usable_cores()), workers_(size_), jobs_(new Job[kJobs]) { sleepers_.reserve(size_); }

ThreadPool::~ThreadPool() = default;

ThreadPool& ThreadPool::create() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { instance_ = nullptr; });
  auto* pool = new ThreadPool;
  ThreadPool* earlier = nullptr;
  if (instance_.compare_exchange_strong(earlier, pool)) return *pool;
  delete pool;
  return *earlier;
}

uint32_t ThreadPool::next_lane() { return lanes_given.fetch_add(1) % kLanes; }

void ThreadPool::submit(Task& task, uint32_t lane_index, Urgency urgency) {
  Lane& lane = lanes_[lane_index];
  {
    const std::lock_guard lock(lane.lock);
    task.next_ = nullptr;
    (lane.first ? lane.last->next_ : lane.first) = &task;
    lane.last = &task;
    lane.occupied = true;
  }
  urgency == Urgency::Urgent ? call_workers(1) : ensure_watch();
}

Task* ThreadPool::reclaim(uint32_t lane_index, const void* owner, uint64_t first, uint64_t last) {
  Lane& lane = lanes_[lane_index];
  if (!lane.occupied.load()) return nullptr;
  const std::lock_guard lock(lane.lock);
  Task* previous = nullptr;
  Task* task = lane.first;
  for (int looked = 0; task && looked < 8; ++looked, previous = std::exchange(task, task->next_)) {
    if (owner && (task->owner != owner || task->number < first || task->number > last)) continue;
    (previous ? previous->next_ : lane.first) = task->next_;
    if (lane.last == task) lane.last = previous;
    if (!lane.first) lane.occupied.store(false, std::memory_order_relaxed);
    return task;
  }
  return nullptr;
}

void ThreadPool::hurry() {
  if (has_tasks()) call_workers(1);
}

ThreadPool::Job* ThreadPool::claim_job() {
  for (uint32_t i = 0; i < kJobs; ++i) {
    Job& job = jobs_[i];
    if (job.claimed.load(std::memory_order_relaxed) || job.claimed.exchange(true, std::memory_order_acquire)) continue;
    if (!job.parts) job.parts = std::make_unique<Job::Part[]>(size_);
    for (uint32_t used = jobs_used_; used <= i && !jobs_used_.compare_exchange_weak(used, i + 1);) continue;
    return &job;
  }
  return nullptr;
}

void ThreadPool::share(SharedWork& work, uint64_t count, uint64_t grain, uint32_t threads, Urgency urgency) {
  threads = std::min<uint64_t>({threads, size_, count});
  Job* job = threads > 1 ? claim_job() : nullptr;
  if (!job) {
    OneChunk all(count);
    return work.work(all);
  }
  job->work = &work;
  job->grain = std::max<uint64_t>(grain, 1);
  job->threads = threads;
  job->most_threads.store(threads, std::memory_order_relaxed);
  const uint64_t each = count / threads;
  const uint64_t extra = count % threads;
  for (uint64_t i = 0, first = 0; i < threads; ++i) {
    job->parts[i].next.store(first, std::memory_order_relaxed);
    job->parts[i].end = first += each + (i < extra);
  }
  job->state = Job::kOpen | (urgency == Urgency::Urgent ? Job::kUrgent : 0);
  urgency == Urgency::Urgent ? call_workers(static_cast<int>(threads) - 1) : ensure_watch();
  job->take_part();
  job->wait_for_helpers();
  job->claimed.store(false, std::memory_order_release);
}

void ThreadPool::parallel_for(uint64_t count, uint32_t threads, const std::function<void(uint64_t, uint64_t)>& body) {
  struct Loop final : SharedWork {
    void work(Chunks& chunks) noexcept override {
      for (uint64_t first = 0, end = 0; chunks.next(first, end);) (*body)(first, end);
    }
    const std::function<void(uint64_t, uint64_t)>* body = nullptr;
  } loop;
  loop.body = &body;
  share(loop, count, 1, threads, Urgency::Urgent);
}

void ThreadPool::ensure_watch() {
  if (!active_.load(std::memory_order_relaxed)) active_.store(true, std::memory_order_relaxed);
  if (watched_.load() || watched_.exchange(true)) return;
  // A searching worker looks everywhere before it rests. So does a busy one, if there is none to wake.
  if (searching_.load() == 0) wake_one(Urgency::Lazy);
}

void ThreadPool::call_workers(int wanted) {
  ++signals_;
  // Those who are woken wake more, so that no one thread makes every system call.
  for (int left = std::min(wanted - searching_.load(), kWakeFanOut); left > 0 && wake_one(Urgency::Urgent);) --left;
}

bool ThreadPool::wake_one(Urgency urgency) {
  std::unique_lock lock(sleepers_lock_);
  if (!sleepers_.empty()) {
    Worker& worker = *sleepers_.back();
    sleepers_.pop_back();
    ++searching_;
    if (urgency == Urgency::Urgent) worker.detour.begin(worker.thread);
    worker.woken = 1;
    lock.unlock();
    futex_wake(worker.woken);
    return true;
  }
  if (started_ == size_) return false;
  Worker& worker = workers_[started_];
  worker.pool = this;
  worker.index = started_;
  ++searching_;
  const auto body = [](void* argument) -> void* {
    auto& self = *static_cast<Worker*>(argument);
    self.pool->work(self);
    return nullptr;
  };
  if (start_thread(body, &worker)) return ++started_, true;
  // Without workers, commands still run on the threads that wait for them.
  --searching_;
  watched_ = false;
  return false;
}

bool ThreadPool::has_tasks() const {
  const uint32_t used = std::min(lanes_given.load(), kLanes);
  return std::any_of(lanes_, lanes_ + used, [](const Lane& lane) { return lane.occupied.load(); });
}

bool ThreadPool::has_work() const {
  return has_tasks() ||
         std::any_of(&jobs_[0], &jobs_[jobs_used_], [](const Job& job) { return job.wants_help(job.state.load()); });
}

void ThreadPool::work(Worker& worker) {
  pthread_setname_np(pthread_self(), "heddle-worker");
  adopt_this_thread();
  worker.thread = gettid();
  home_part = worker.index + 1;
  for (bool lazy_too = true;;) {
    const uint32_t signals = signals_.load();
    if (help_with_jobs(lazy_too) || run_task()) {
      lazy_too = false;
    } else if (lazy_too) {
      rest(worker);
    } else if (!spin_until(kSpinNanoseconds, [&] { return signals_.load(std::memory_order_relaxed) != signals; })) {
      lazy_too = true;
    } else if (has_tasks()) {
      spin_until(kGraceNanoseconds, [&] { return !has_tasks(); });
    }
  }
}

/// The worker has found work, and may be gone for long. Whatever relied on it passes to another.
void ThreadPool::leave_search() {
  --searching_;
  if (!polling_.load()) watched_ = false;
  if (has_work()) call_workers(1);
}

bool ThreadPool::help_with_jobs(bool lazy_too) {
  for (uint32_t i = 0; i < jobs_used_.load(); ++i) {
    Job& job = jobs_[i];
    for (uint32_t seen = job.state.load(); job.wants_help(seen) && (lazy_too || (seen & Job::kUrgent));) {
      if (!job.state.compare_exchange_weak(seen, (seen + 1) | Job::kUrgent)) continue;
      leave_search();
      if (const int more_wanted = static_cast<int>(job.threads - (seen & Job::kHelpers)) - 2; more_wanted > 0)
        call_workers(more_wanted);
      job.take_part();
      ++searching_;
      const uint32_t before = job.state.fetch_sub(1);
      if ((before & Job::kOwnerAsleep) && (before & Job::kHelpers) == 1) futex_wake(job.state);
      return true;
    }
  }
  return false;
}

bool ThreadPool::run_task() {
  static thread_local uint32_t turn = 0;
  const uint32_t used = std::min(lanes_given.load(), kLanes);
  for (uint32_t i = 0; i < used; ++i) {
    if (Task* task = reclaim(++turn % used, nullptr, 0, 0)) {
      leave_search();
      task->run_on_worker();
      ++searching_;
      return true;
    }
  }
  return false;
}

/// Returns when there may be work. The worker counts as searching before and after.
void ThreadPool::rest(Worker& worker) {
  if (!polling_.exchange(true)) {
    watched_ = true;
    bool called = false;
    for (int quiet = 0; quiet < kQuietPolls && !called;) {
      called = sleep(worker, kPollNanoseconds) || has_work();
      quiet = active_.exchange(false, std::memory_order_relaxed) ? 0 : quiet + 1;
    }
    polling_ = false;
    if (called) return;  // It stays the watch until it finds work or rests again.
    watched_ = false;
  }
  sleep(worker, 0);
}

/// True if the worker was woken, or did not sleep because of work.
bool ThreadPool::sleep(Worker& worker, uint64_t nanoseconds) {
  {
    const std::lock_guard lock(sleepers_lock_);
    worker.woken = 0;
    sleepers_.push_back(&worker);
  }
  // Whoever counted on this worker published its work before reading `searching_`, so this look finds it.
  --searching_;
  const bool needed = has_work() || (nanoseconds == 0 && watched_.load() && !polling_.load());
  if (!needed) futex_wait(worker.woken, 0, nanoseconds);
  std::unique_lock lock(sleepers_lock_);
  if (worker.woken) {
    lock.unlock();
    worker.detour.end();
    return true;
  }
  std::erase(sleepers_, &worker);
  ++searching_;
  return needed;
}

}  // namespace heddle
