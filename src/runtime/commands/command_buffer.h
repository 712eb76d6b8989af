#pragma once
#include "runtime/commands/queue.h"

namespace heddle {

/// A command buffer's operations. They run in the order of recording, which honours every sync point.
class Recording final : public Operation {
 public:
  /// What a device makes of the steps, to run them faster.
  class Prepared {
   public:
    virtual ~Prepared() = default;
  };

  explicit Recording(std::vector<Ref<const Operation>> all);

  void run(Stream& stream, Command& command) const override;
  bool is_streamed() const override { return is_streamed_; }
  bool is_tiny() const override;

  const std::vector<Ref<const Operation>> steps;
  mutable std::once_flag preparing;
  mutable std::unique_ptr<Prepared> prepared;

 private:
  const bool is_streamed_;
};

class CommandBuffer final : public Object {
 public:
  using ApiHandle = cl_command_buffer_khr;
  static constexpr Kind kKind = Kind::CommandBuffer;

  CommandBuffer(Queue& queue, std::vector<cl_properties> properties)
      : Object(kKind), properties(std::move(properties)), queue_(&queue) {}

  Queue& queue() const { return *queue_; }
  Context& context() const { return queue_->context(); }

  /// Returns the new sync point. `operation` may be NULL. Throws Error once finalised.
  uint32_t record(Ref<const Operation> operation);
  bool has_sync_point(uint32_t point) const;
  /// Throws Error the second time.
  void finalize();
  /// All that was recorded, or NULL before finalize().
  Ref<const Operation> recording() const;

  /// As given at creation, with the closing zero.
  const std::vector<cl_properties> properties;

 private:
  const Ref<Queue> queue_;
  mutable std::mutex mutex_;  ///< Guards what follows.
  uint32_t sync_points_ = 0;
  std::vector<Ref<const Operation>> operations_;
  Ref<const Operation> recording_;
};

}  // namespace heddle
