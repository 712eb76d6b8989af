#pragma once
#include <cstddef>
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
  /// The start of a Launch. Binaries hold the offsets of what follows, so this must not grow with it.
  char launch[offsetof(Launch, local_bytes) + sizeof(uint64_t)];
  uint64_t first_group[3];  ///< A grid is smaller than a range can be, so a launch may take several.
  /// If KernelCode::item_bytes is not 0: so many bytes for each thread of the grid, which then has one dimension.
  uint64_t private_memory;
  uint64_t one = 1;  ///< A factor that the assembler cannot fold.
};

/// Ways to compile a kernel that give the same results, and of which only timing can tell the fastest.
enum GpuPlan : uint8_t {
  kGuessedPlan = 0,
  kFullWidth = 1,   ///< As many work-items in a thread as the launch class allows, even if that looks unwise.
  kDeepUnroll = 2,  ///< Also loops whose length differs between work-items.
  kWarpsInRows = 4,
  kMoreRegisters = 8,  ///< The assembler need not save them to fit more blocks on a multiprocessor.
  kPlain = 16,         ///< Warps are full, and the assembler chooses how to add.
};
/// A launch class fixes its GpuPlan bits as if they were this argument.
inline constexpr uint32_t kGpuPlanArgument = UINT32_MAX;

inline bool has_plan(const LaunchClass& launch, GpuPlan bit) {
  return !launch.fixed.empty() && launch.fixed.back().index == kGpuPlanArgument && (launch.fixed.back().value & bit);
}

/// The work-items of one block, or zeros if the launch class does not say. If the kernel cannot observe groups, or
/// they are merged, the class gives the shape of the threads instead, and that need not divide the range: the kernel
/// checks bounds.
inline std::array<uint32_t, 3> gpu_group_size(const LaunchClass& launch, bool observes_groups, uint32_t width) {
  std::array<uint32_t, 3> size = launch.local_size;
  if (!observes_groups || launch.merged_size[0] != 0) size[size[1] > 1 ? 1 : 0] *= width;
  return size;
}

/// The threads of a block that runs so many work-items. If KernelCode::fiber_items is not 0, only that many threads of
/// each warp have one.
inline uint32_t gpu_block_threads(uint32_t items, uint32_t width, uint32_t lanes) {
  return lanes == 0 ? items / width : (items + lanes - 1) / lanes * kWarpSize;
}

/// PTX allows few names, and profilers show this one.
inline std::string gpu_entry_name(std::string_view kernel) {
  std::string name = "cl_";
  for (const char c : kernel) name += (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') ? c : '_';
  return name;
}

}  // namespace heddle::protocol
