#pragma once
#include "devices/cuda/gpu_code.h"

namespace heddle::cuda {

/// One variant of a kernel. If its launches take long, rival plans are compiled in the background and timed.
class GpuKernel final : public LoadedKernel {
 public:
  /// Throws Error.
  GpuKernel(Card& card, const protocol::KernelInfo& kernel, const protocol::KernelCode& code);

  static const GpuKernel& of(const KernelLaunch& launch) { return static_cast<const GpuKernel&>(*launch.variant); }

  uint64_t shared_bytes(const KernelLaunch& launch) const { return code_->shared_bytes(launch); }
  uint32_t plans() const override;
  /// Whether no faster plan may turn up soon.
  bool is_settled() const;

  /// These put the launch in `stream`, and need a Scope. The second never times it.
  void start(BoundLaunch& launch, StreamHandle stream) const;
  void start_leader(BoundLaunch& launch, StreamHandle stream) const;

 private:
  class Rivals;
  class Trial;

  const std::shared_ptr<const GpuCode> code_;
  const std::shared_ptr<Rivals> rivals_;  ///< NULL if it can have none.
};

}  // namespace heddle::cuda
