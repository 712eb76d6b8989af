#pragma once
#include <string>
#include <string_view>

#include "protocol/launch_abi.h"
#include "protocol/launch_class.h"

/// What the CUDA device and its kernels agree on. A kernel's parameters are a GpuLaunch and the argument block. A group
/// is a block of threads in one dimension, each of which runs KernelCode::width work-items. Dynamic shared memory
/// holds KernelCode::fixed_bytes of the kernel's own variables and then the local arguments.
namespace heddle::protocol {

inline constexpr uint32_t kWarpSize = 32;
inline constexpr uint32_t kGpuMaxThreads = 1024;
inline constexpr uint32_t kGpuLeastCapability = 70;

/// Whether a Request::target is a compute capability, such as "sm_90".
inline bool is_ptx_target(std::string_view target) { return target.starts_with("sm_"); }

struct GpuLaunch {
  Launch launch;
  uint64_t first_group[3];  ///< A grid is smaller than a range can be, so a launch may take several.
};

/// The work-items of one block, or zeros if the launch class does not say. If the kernel cannot observe groups, or
/// they are merged, the class gives the shape of the threads instead, and that need not divide the range: the kernel
/// checks bounds.
inline std::array<uint32_t, 3> gpu_group_size(const LaunchClass& launch, bool observes_groups, uint32_t width) {
  std::array<uint32_t, 3> size = launch.local_size;
  if (!observes_groups || launch.merged_size[0] != 0) size[size[1] > 1 ? 1 : 0] *= width;
  return size;
}

/// PTX allows few names, and profilers show this one.
inline std::string gpu_entry_name(std::string_view kernel) {
  std::string name = "cl_";
  for (const char c : kernel) name += (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') ? c : '_';
  return name;
}

}  // namespace heddle::protocol
