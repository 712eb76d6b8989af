#pragma once
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/host/cores.h"
#include "support/sync.h"

namespace heddle {

/// Work for one thread.
class Task {
 public:
  virtual void run_on_worker() noexcept = 0;

  /// A thread that waits may run a task of the same owner whose number lies in the range that it waits for.
  const void* owner = nullptr;
  uint64_t number = 0;

 protected:
  ~Task() = default;

 private:
  friend class ThreadPool;
  Task* next_ = nullptr;
};

/// Work that several threads share. Each calls work() once, and that takes chunks until there are none.
class SharedWork {
 public:
  class Chunks {
   public:
    virtual bool next(uint64_t& first, uint64_t& end) = 0;

   protected:
    ~Chunks() = default;
  };
  virtual void work(Chunks& chunks) noexcept = 0;

 protected:
  ~SharedWork() = default;
};

/// Waking a thread takes longer than a tiny command does. So only urgent work wakes a worker. Other work is left for
/// the thread that is likely to wait for it, while one worker polls and collects whatever has been left lying.
enum class Urgency : uint8_t { Lazy, Urgent };

/// The process's workers. They start when first needed, spin briefly when idle, and then sleep.
class ThreadPool {
 public:
  /// A forked child gets a new pool, since it has none of the threads.
  static ThreadPool& get() {
    ThreadPool* pool = instance_.load(std::memory_order_acquire);
    return pool ? *pool : create();
  }

  /// Tasks wait in lanes, each with its own lock. A queue keeps to one.
  static uint32_t next_lane();
  void submit(Task& task, uint32_t lane, Urgency urgency);
  /// Takes back a task of `owner` with a number in [first, last], if one is near the front of the lane.
  Task* reclaim(uint32_t lane, const void* owner, uint64_t first, uint64_t last);
  /// Has a worker look at lazy tasks now, since nobody is coming for them.
  void hurry();

  /// Runs items [0, count) on this thread and up to `threads` - 1 workers, in chunks of at least `grain` items.
  void share(SharedWork& work, uint64_t count, uint64_t grain, uint32_t threads, Urgency urgency);
  void parallel_for(uint64_t count, uint32_t threads, const std::function<void(uint64_t, uint64_t)>& body);

 private:
  static constexpr uint32_t kLanes = 64;
  static constexpr uint32_t kJobs = 64;
  struct Job;
  struct alignas(64) Lane {
    SpinLock lock;
    Task* first = nullptr;
    Task* last = nullptr;
    std::atomic<bool> occupied{false};
  };
  struct alignas(64) Worker {
    ThreadPool* pool = nullptr;
    uint32_t index = 0;
    std::atomic<uint32_t> woken{0};
    pid_t thread = 0;
    CoreDetour detour;
  };

  ThreadPool();
  ~ThreadPool();
  static ThreadPool& create();

  void work(Worker& worker);
  bool help_with_jobs(bool lazy_too);
  bool run_task();
  void leave_search();
  void rest(Worker& worker);
  bool sleep(Worker& worker, uint64_t nanoseconds);
  bool has_tasks() const;
  bool has_work() const;

  void ensure_watch();
  void call_workers(int wanted);
  bool wake_one(Urgency urgency);
  Job* claim_job();

  static std::atomic<ThreadPool*> instance_;
  const uint32_t size_;
  std::vector<Worker> workers_;
  std::unique_ptr<Job[]> jobs_;
  Lane lanes_[kLanes];

  alignas(64) std::atomic<uint32_t> jobs_used_{0};  ///< No job past this has ever been claimed.
  alignas(64) std::atomic<uint32_t> signals_{0};    ///< Counts urgent work. Spinning workers poll it.
  alignas(64) std::atomic<int> searching_{0};       ///< Workers that are awake and will look for work.
  alignas(64) std::atomic<bool> watched_{false};    ///< A worker will look for lazy work soon.
  std::atomic<bool> polling_{false};                ///< A worker holds the role of poller.
  std::atomic<bool> active_{false};                 ///< There has been lazy work since the poller last looked.
  alignas(64) SpinLock sleepers_lock_;              ///< Guards the two below. Taken only around a system call.
  std::vector<Worker*> sleepers_;
  uint32_t started_ = 0;
};

}  // namespace heddle
