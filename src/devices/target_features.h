#pragma once
#include <string_view>

#include "devices/cpu/features.h"
#include "devices/cuda/features.h"
#include "devices/fpga/features.h"
#include "devices/vulkan/features.h"

namespace heddle {

/// For compiling with no device at hand: what the devices offer that run code for a Request::target.
inline protocol::Features features_of_target(std::string_view target) {
  if (protocol::is_fpga_target(target)) return fpga::features();
  if (const auto gpu = protocol::VulkanTarget::parse(target)) return vulkan::features(*gpu);
  if (protocol::is_ptx_target(target)) return cuda::features();
  return target.starts_with("host") ? cpu::features() : cpu::features(target.starts_with("armv7") ? 32 : 64);
}

}  // namespace heddle
