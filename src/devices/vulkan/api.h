#pragma once
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string_view>
#include <vector>

#include "runtime/base/error.h"

namespace heddle::vulkan {

// clang-format off
#define HEDDLE_VULKAN_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) X(CmdBindPipeline) \
  X(CmdCopyBuffer) X(CmdDispatch) X(CmdFillBuffer) X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdResetQueryPool) \
  X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) X(CreateDevice) \
  X(CreatePipelineCache) X(CreatePipelineLayout) X(CreateQueryPool) X(CreateSemaphore) X(CreateShaderModule) \
  X(DestroyBuffer) X(DestroyPipeline) X(DestroyPipelineCache) X(DestroyShaderModule) X(EndCommandBuffer) \
  X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferDeviceAddress) \
  X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetMemoryHostPointerPropertiesEXT) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
  X(GetPhysicalDeviceQueueFamilyProperties) X(GetPipelineCacheData) X(GetQueryPoolResults) X(GetSemaphoreCounterValue) \
  X(MapMemory) X(QueueSubmit) X(WaitSemaphores)
// clang-format on

/// The loader's entry points, which serve every GPU.
struct Api {
#define HEDDLE_DECLARE(name) PFN_vk##name name = nullptr;
  HEDDLE_VULKAN_FUNCTIONS(HEDDLE_DECLARE)
#undef HEDDLE_DECLARE
};

/// The first call opens the loader and makes an instance, which lasts until the process ends. Throws Error.
std::vector<VkPhysicalDevice> physical_devices();
/// Valid after that.
const Api& vk();

/// Throws Error if `result` is one. `action` completes "the GPU cannot".
void check(VkResult result, std::string_view action);

/// For the functions that first give a count and then so many items.
template <class Item, class Function, class... Leading>
std::vector<Item> enumerate(Function function, Leading... leading) {
  uint32_t count = 0;
  function(leading..., &count, nullptr);
  std::vector<Item> items(count);
  function(leading..., &count, items.data());
  items.resize(count);
  return items;
}

}  // namespace heddle::vulkan
