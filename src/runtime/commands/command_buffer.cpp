#include "runtime/commands/command_buffer.h"

#include <algorithm>

namespace heddle {
namespace {

class Sequence final : public Operation {
 public:
  explicit Sequence(std::vector<Ref<const Operation>> steps) : steps_(std::move(steps)) {}

  void run(Stream& stream, Command& command) const override {
    for (const Ref<const Operation>& step : steps_) step->run(stream, command);
  }
  bool is_streamed() const override {
    return !steps_.empty() && std::ranges::all_of(steps_, [](const auto& step) { return step->is_streamed(); });
  }
  bool is_tiny() const override {
    return steps_.size() <= 16 && std::ranges::all_of(steps_, [](const auto& step) { return step->is_tiny(); });
  }

 private:
  const std::vector<Ref<const Operation>> steps_;
};

}  // namespace

uint32_t CommandBuffer::record(Ref<const Operation> operation) {
  const std::lock_guard lock(mutex_);
  require(!recording_, CL_INVALID_OPERATION, "the command buffer is finalised");
  if (operation) operations_.push_back(std::move(operation));
  return ++sync_points_;
}

bool CommandBuffer::has_sync_point(uint32_t point) const {
  const std::lock_guard lock(mutex_);
  return point >= 1 && point <= sync_points_;
}

void CommandBuffer::finalize() {
  const std::lock_guard lock(mutex_);
  require(!recording_, CL_INVALID_OPERATION, "the command buffer is already finalised");
  recording_ = make<Sequence>(std::move(operations_));
}

Ref<const Operation> CommandBuffer::recording() const {
  const std::lock_guard lock(mutex_);
  return recording_;
}

}  // namespace heddle
