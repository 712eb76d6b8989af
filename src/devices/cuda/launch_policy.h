#pragma once
#include "runtime/programs/launch.h"

/// How a range is cut into blocks of threads, and which facts its machine code may rely on.
namespace heddle::cuda {

void shape_groups(const protocol::KernelInfo& kernel, const DeviceProperties& device, Range& range);
void classify(const KernelLaunch& launch, const DeviceProperties& device, protocol::LaunchClass& facts);

}  // namespace heddle::cuda
