#include "devices/vulkan/api.h"

#include <dlfcn.h>

namespace heddle::vulkan {
namespace {

Api loaded;

VkInstance create_instance() {
  void* library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) throw Error(CL_DEVICE_NOT_AVAILABLE, "Vulkan's loader is not installed ({})", dlerror());
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr"));
  require(find && find(nullptr, "vkEnumerateInstanceVersion"), CL_DEVICE_NOT_AVAILABLE, "Vulkan's loader is too old");
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Heddle", .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(&info, nullptr, &instance);
  require(result != VK_ERROR_INCOMPATIBLE_DRIVER, CL_DEVICE_NOT_AVAILABLE, "Vulkan's loader finds no driver");
  check(result, "be reached through Vulkan");
#define HEDDLE_BIND(name) loaded.name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  HEDDLE_VULKAN_FUNCTIONS(HEDDLE_BIND)
#undef HEDDLE_BIND
  require(loaded.WaitSemaphores, CL_DEVICE_NOT_AVAILABLE, "Vulkan's loader is older than version 1.2");
  return instance;
}

}  // namespace

std::vector<VkPhysicalDevice> physical_devices() {
  static const VkInstance instance = create_instance();
  return enumerate<VkPhysicalDevice>(loaded.EnumeratePhysicalDevices, instance);
}

const Api& vk() { return loaded; }

void check(VkResult result, std::string_view action) {
  if (result >= VK_SUCCESS) return;
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    throw Error(CL_OUT_OF_HOST_MEMORY, "the GPU cannot {}: its driver is out of host memory", action);
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
  case VK_ERROR_TOO_MANY_OBJECTS:
    throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the GPU cannot {}: it is out of memory", action);
  case VK_ERROR_DEVICE_LOST:
    throw Error(CL_OUT_OF_RESOURCES,
                "the GPU cannot {}: the device is lost until the process ends. A kernel has faulted, or has run longer "
                "than the driver allows. `heddle exec --check` on the CPU device shows where one faults",
                action);
  default: throw Error(CL_OUT_OF_RESOURCES, "the GPU cannot {}: VkResult {}", action, static_cast<int>(result));
  }
}

}  // namespace heddle::vulkan
