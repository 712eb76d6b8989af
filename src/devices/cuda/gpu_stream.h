#pragma once
#include "devices/cuda/session.h"
#include "runtime/base/device.h"

namespace heddle::cuda {

/// A queue's CUDA stream. Throws Error.
std::unique_ptr<Stream> create_gpu_stream(Device& device, Session& session);

}  // namespace heddle::cuda
