#pragma once
#include "runtime/programs/launch.h"

/// How the CPU cuts a range into groups, and what it lets the compiler assume.
namespace heddle::cpu {

/// See Device::shape_groups().
void shape_groups(const protocol::KernelInfo& kernel, uint64_t max_group_size, uint32_t threads, Range& range);

/// See Device::classify().
void classify(const KernelLaunch& launch, const DeviceProperties& device, protocol::LaunchClass& facts);

/// See Device::refine().
void refine(KernelLaunch& launch);

}  // namespace heddle::cpu
