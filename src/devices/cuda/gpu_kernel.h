#pragma once
#include "devices/cuda/session.h"
#include "protocol/gpu_abi.h"
#include "runtime/programs/launch.h"

namespace heddle::cuda {

/// One variant's PTX, assembled by the driver.
class GpuKernel final : public LoadedKernel {
 public:
  /// Throws Error.
  GpuKernel(Session& session, const protocol::KernelInfo& kernel, const protocol::KernelCode& code,
            int most_shared_bytes);
  ~GpuKernel() override;

  uint64_t shared_bytes(const KernelLaunch& launch) const { return fixed_bytes_ + launch.local_argument_bytes; }

  /// Puts the launch in `stream`. Needs a Scope. `arguments` is the block, padded to a multiple of 8 bytes.
  void start(const KernelLaunch& launch, const protocol::Launch& description, char* arguments,
             StreamHandle stream) const;

 private:
  Session& session_;
  const uint64_t fixed_bytes_;
  const uint32_t width_;
  ModuleHandle module_ = nullptr;
  FunctionHandle function_ = nullptr;
};

}  // namespace heddle::cuda
