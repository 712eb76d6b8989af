#pragma once
#include "devices/cuda/card.h"
#include "protocol/gpu_abi.h"
#include "runtime/programs/launch.h"

namespace heddle::cuda {

/// The parameters of a launch, with its memory brought to the card.
struct BoundLaunch {
  /// Throws Error.
  BoundLaunch(const KernelLaunch& launch, Device& device, Card& card);

  const KernelLaunch& launch;
  protocol::Launch description;
  SmallVector<char, 256> arguments;
  Resources resources;
};

/// A kernel's PTX, assembled by the driver.
class GpuCode {
 public:
  /// Throws Error.
  GpuCode(Card& card, const protocol::KernelInfo& kernel, const protocol::KernelCode& code);
  GpuCode(const GpuCode&) = delete;
  ~GpuCode();

  uint64_t shared_bytes(const KernelLaunch& launch) const { return fixed_bytes_ + launch.local_argument_bytes; }

  /// Puts the launch in `stream`, and adds to its resources. `facts` is what the code was made for. Needs a Scope.
  void start(BoundLaunch& bound, const protocol::LaunchClass& facts, StreamHandle stream) const;

 private:
  struct Image;

  Card& card_;
  const uint64_t fixed_bytes_;
  const uint64_t private_bytes_;  ///< For each thread, outside CUDA's own stack.
  const uint32_t width_;
  const uint32_t lanes_;
  std::shared_ptr<Image> image_;
  FunctionHandle function_ = nullptr;
};

}  // namespace heddle::cuda
