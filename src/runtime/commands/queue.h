#pragma once
#include <span>

#include "runtime/commands/command.h"

namespace heddle {

/// Turns a queue's order into edges of the dependency graph. Every command is flushed as it is enqueued.
class Queue final : public Object {
 public:
  using ApiHandle = cl_command_queue;
  static constexpr Kind kKind = Kind::Queue;

  Queue(Context& context, Device& device, cl_command_queue_properties flags);
  ~Queue() override;

  Context& context() const { return *context_; }
  Device& device() const { return *device_; }
  Stream& stream() const { return *stream_; }
  cl_command_queue_properties flags() const { return flags_.load(std::memory_order_relaxed); }
  /// Waits for the queue to drain first.
  void set_flags(cl_command_queue_properties flags);
  bool is_in_order() const { return !(flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }
  bool is_profiling() const { return flags() & CL_QUEUE_PROFILING_ENABLE; }
  bool is_on_device() const { return flags() & CL_QUEUE_ON_DEVICE; }
  bool is_pipelined() const { return pipelined_; }
  uint32_t lane() const { return lane_; }
  uint32_t trace_id() const { return trace_id_; }

  /// Markers and barriers, told by `type`, wait for all earlier commands if `wait_list` is empty. A blocking call
  /// returns when the command has ended, in success or not.
  Ref<Command> enqueue(cl_command_type type, Ref<const Operation> operation, std::span<Event* const> wait_list,
                       bool blocking, bool observed = false);
  void finish();
  /// Returns once every command that is now in one of the context's queues has ended.
  static void finish_all(const Context& context);

  /// The default on-device queue, or NULL.
  static Ref<Queue> default_of(const Context& context, const Device& device) {
    return static_cast<Queue*>(context.default_queue(device).get());
  }
  void make_default() { context_->set_default_queue(*device_, *this); }

  /// The code of a command that failed by its own fault since the last call, or CL_SUCCESS.
  cl_int take_failure() {
    return failure_.load(std::memory_order_relaxed) ? failure_.exchange(CL_SUCCESS) : CL_SUCCESS;
  }

  /// As given at creation, with the closing zero.
  std::vector<cl_queue_properties> properties;
  cl_uint on_device_size = 0;

 private:
  friend class Command;

  void order(Command& command, bool after_all, bool is_barrier);
  /// False if `earlier` has ended.
  static bool follow(Command& earlier, Event::Dependent dependent);
  void unlink(Command& command);
  void forget(Command& command);
  void note_failure(cl_int code) { failure_ = code; }

  const Ref<Context> context_;
  const Ref<Device> device_;
  const std::unique_ptr<Stream> stream_;
  std::atomic<cl_command_queue_properties> flags_;
  const bool pipelined_;
  const uint32_t lane_;
  const uint32_t trace_id_;
  std::atomic<cl_int> failure_{CL_SUCCESS};

  SpinLock lock_;  ///< Guards what follows.
  uint64_t enqueued_ = 0;
  /// The frontier is a list of unfinished commands: once they have ended, all have. In order it has one member.
  Command* newest_ = nullptr;
  Command* barrier_ = nullptr;  ///< Unfinished. Later commands wait for it.
};

}  // namespace heddle
