#pragma once
#include "runtime/commands/event.h"
#include "runtime/commands/operation.h"
#include "runtime/host/thread_pool.h"

namespace heddle {

class Queue;

/// An operation in a queue, and its event. It holds a reference to itself until it has ended.
class Command final : public Event, private Task {
 public:
  /// From now(). Kept only if wants_times().
  struct Times {
    uint64_t queued = 0;
    uint64_t submitted = 0;
    uint64_t started = 0;
    uint64_t ended = 0;
    uint64_t completed = 0;  ///< With the kernels that it enqueued.
  };

  /// Where a pipelined stream has put the command. Only that kind of stream knows what the values mean.
  struct Ticket {
    void* lane = nullptr;
    uint64_t number = 0;
  } ticket;

  /// `operation` is NULL for a command that only waits.
  Command(Queue& queue, cl_command_type type, Ref<const Operation> operation);
  ~Command() override;

  Queue& queue() const { return *queue_; }
  uint32_t compute_units() const;
  bool wants_times() const { return wants_times_; }
  /// Whether the application has its event, and so can tell when it ends.
  bool is_observed() const { return observed_; }
  /// Whether it goes to a pipelined stream before some command that it follows has ended.
  bool is_early() const { return is_early_; }
  const Times& times() const { return times_; }
  /// For a pipelined stream: commands under way on the same device that this one must follow, besides those before it
  /// in an in-order queue.
  const std::vector<Ref<Command>>& awaited() const { return awaited_; }

  /// Runs the command and those before it in the queue on this thread, where no worker has taken them.
  cl_int wait() override;

  /// For a Stream: the command goes on after the call returns, until a matching end_async(), from any thread.
  void begin_async() { unfinished_.fetch_add(1, std::memory_order_relaxed); }
  /// `started` and `ended` are the device's own times on the clock of now(), or zeros. This may run the application's
  /// callbacks and free memory objects, so hold no lock. It never calls the stream.
  void end_async(uint64_t started = 0, uint64_t ended = 0);
  /// Makes the command fail when it ends, and reports the reason. The first failure counts.
  void fail(const Error& error) noexcept;
  /// The operation's own work is over, and what follows is that of the kernels that it enqueued.
  void mark_own_end();

 private:
  friend class Event;
  friend class Queue;

  void run_on_worker() noexcept override;
  /// One thing that the command waited for is over. True if that was the last.
  bool unblock(bool failed);
  void submit(Urgency urgency);
  /// These return a command that has become ready, which the caller must run or submit.
  Command* execute() noexcept;
  Command* finish(bool keep_one) noexcept;
  Command* release_pipelined_dependents();
  /// Leaves it to the device to run this command after `earlier`, which has gone there. False if it cannot.
  bool follow_on_device(Command& earlier);
  cl_int wait_helping(uint64_t first_number);
  bool is_pipelined() const { return pipelined_; }

  const Ref<Queue> queue_;
  Ref<const Operation> operation_;
  const bool wants_times_;
  const bool pipelined_;  ///< The operation goes to a pipelined stream.
  bool observed_ = false;
  bool issued_ = false;  ///< It has gone there and goes on. Guarded by lock_, as are the next two until it runs.
  bool is_early_ = false;
  std::vector<Ref<Command>> awaited_;
  std::atomic<uint32_t> blockers_{1};
  std::atomic<uint32_t> unfinished_{1};
  std::atomic<cl_int> result_{CL_COMPLETE};
  uint64_t trace_id_ = 0;
  Times times_;
  bool has_device_times_ = false;

  // In the queue's frontier, under the queue's lock.
  bool in_frontier_ = false;
  Command* older_ = nullptr;
  Command* newer_ = nullptr;
};

}  // namespace heddle
