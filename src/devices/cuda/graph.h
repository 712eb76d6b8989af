#pragma once
#include "devices/cuda/card.h"
#include "runtime/commands/command_buffer.h"

namespace heddle::cuda {

/// A command buffer as a CUDA graph, which starts all its steps for the price of one.
class Graph final : public Recording::Prepared {
 public:
  Graph(const Recording& recording, Device& device, Card& card);
  ~Graph() override;

  /// Brings the memory that it uses to the card. False if the steps must run one by one this time. Throws Error.
  bool prepare();
  /// After prepare(). Needs a Scope, and throws Error.
  void start(StreamHandle stream);

 private:
  struct Use {
    Storage* storage;
    uint64_t offset, size;
    Access access;
    auto operator<=>(const Use&) const = default;
  };

  bool note_uses(const Operation& step);
  bool is_worth_capturing();
  void capture();

  const Recording& recording_;
  Device& device_;
  Card& card_;
  std::vector<Use> uses_;

  std::mutex mutex_;  ///< Guards what follows.
  bool is_possible_ = true;
  uint64_t runs_ = 0;
  RunnableGraphHandle graph_ = nullptr;
  Resources resources_;
};

}  // namespace heddle::cuda
