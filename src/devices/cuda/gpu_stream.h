#pragma once
#include "devices/cuda/card.h"
#include "runtime/base/device.h"

namespace heddle::cuda {

/// A queue's CUDA streams. Throws Error.
std::unique_ptr<Stream> create_gpu_stream(Device& device, Card& card);

}  // namespace heddle::cuda
