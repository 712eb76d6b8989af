#include "devices/vulkan/gpu.h"

#include "devices/gpu/driver_exit.h"

namespace heddle::vulkan {
namespace {

VkPipelineLayout create_layout(VkDevice device) {
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, protocol::kPushWords * sizeof(uint32_t)};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  VkPipelineLayout layout = nullptr;
  check(vk().CreatePipelineLayout(device, &info, nullptr, &layout), "be opened");
  return layout;
}

}  // namespace

Gpu::Gpu(VkPhysicalDevice physical, GpuInfo offered)
    : info(std::move(offered)),
      device(create_device(physical, info)),
      layout(create_layout(device)),
      heap(physical, device, info),
      timeline(device, info, heap) {
  gpu::prepare_for_exit();
}

Gpu& Gpu::open(const GpuInfo& info) {
  static std::mutex mutex;
  static auto* const opened = new std::vector<Gpu*>;
  const std::lock_guard lock(mutex);
  for (Gpu* gpu : *opened)
    if (gpu->info.is_same(info)) return *gpu;
  for (const VkPhysicalDevice physical : physical_devices())
    if (GpuInfo offered = describe(physical); offered.is_same(info))
      return *opened->emplace_back(new Gpu(physical, std::move(offered)));
  throw Error(CL_DEVICE_NOT_AVAILABLE, "{} is gone, or its driver has changed, since it was listed", info.name);
}

}  // namespace heddle::vulkan
