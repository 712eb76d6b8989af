#pragma once
#include "runtime/commands/queue.h"

namespace heddle {

/// Recorded operations. They run in the order of recording, which honours every sync point.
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
