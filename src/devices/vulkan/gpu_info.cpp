#include "devices/vulkan/gpu_info.h"

#include <algorithm>
#include <utility>

namespace heddle::vulkan {
namespace {

using namespace protocol;

/// VK_KHR_shader_maximal_reconvergence is newer than some headers.
constexpr const char* kReconvergenceExtension = "VK_KHR_shader_maximal_reconvergence";
struct ReconvergenceFeatures {
  uint32_t sType = 1000434000;  // NOLINT(readability-identifier-naming)
  void* pNext = nullptr;        // NOLINT(readability-identifier-naming)
  VkBool32 is_maximal = VK_FALSE;
};

template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = std::exchange(head.pNext, &link);
}

class Extensions {
 public:
  explicit Extensions(VkPhysicalDevice gpu)
      : all_(enumerate<VkExtensionProperties>(vk().EnumerateDeviceExtensionProperties, gpu, nullptr)) {}
  bool has(std::string_view name) const {
    return std::ranges::any_of(all_, [&](const VkExtensionProperties& each) { return each.extensionName == name; });
  }

 private:
  std::vector<VkExtensionProperties> all_;
};

/// For asking what a GPU has, and for enabling it.
struct Features {
  Features() {
    chain(head, v11);
    chain(head, v12);
  }
  Features(const Features&) = delete;

  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR views{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT floats{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  ReconvergenceFeatures reconvergence;
};

struct Properties {
  Properties(VkPhysicalDevice gpu, const Extensions& extensions) {
    chain(head, v11);
    chain(head, v12);
    if (extensions.has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) chain(head, sizes);
    if (extensions.has(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) chain(head, imports);
    if (extensions.has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) chain(head, nvidia);
    if (extensions.has(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) chain(head, amd);
    if (extensions.has(VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME)) chain(head, arm);
    if (extensions.has(VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) chain(head, buffers);
    vk().GetPhysicalDeviceProperties2(gpu, &head);
  }
  Properties(const Properties&) = delete;

  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT};
  VkPhysicalDeviceExternalMemoryHostPropertiesEXT imports{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM arm{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM};
  VkPhysicalDeviceMaintenance4PropertiesKHR buffers{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES_KHR};
};

void query(VkPhysicalDevice gpu, const Extensions& extensions, Features& features) {
  if (extensions.has(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME)) chain(features.head, features.views);
  if (extensions.has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) chain(features.head, features.sizes);
  if (extensions.has(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)) chain(features.head, features.floats);
  if (extensions.has(kReconvergenceExtension)) chain(features.head, features.reconvergence);
  vk().GetPhysicalDeviceFeatures2(gpu, &features.head);
}

uint32_t optional_features(const Features& has) {
  const auto bit = [](VulkanFeature feature, bool is_offered) { return is_offered ? feature : 0U; };
  return bit(kVulkanDouble, has.head.features.shaderFloat64) | bit(kVulkanHalf, has.v12.shaderFloat16) |
         bit(kVulkanAtomics64, has.v12.shaderBufferInt64Atomics && has.v12.shaderSharedInt64Atomics) |
         bit(kVulkanNarrowAccess, has.v12.storageBuffer8BitAccess && has.v11.storageBuffer16BitAccess) |
         bit(kVulkanLocalViews, has.views.workgroupMemoryExplicitLayout) |
         bit(kVulkanNarrowLocalViews,
             has.views.workgroupMemoryExplicitLayout8BitAccess && has.views.workgroupMemoryExplicitLayout16BitAccess) |
         bit(kVulkanReconvergence, has.reconvergence.is_maximal) |
         bit(kVulkanFloatAtomics, has.floats.shaderBufferFloat32AtomicAdd);
}

/// Of the widths that have a control, those that may have it when the others do not.
uint32_t usable_widths(VkShaderFloatControlsIndependence independence, VkBool32 half, VkBool32 single, VkBool32 wide) {
  constexpr uint32_t kSingle = 0b010, kAll = 0b111;
  const uint32_t offered = half | single << 1 | wide << 2;
  if (offered == kAll || independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return offered;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) return 0;
  return half && wide ? offered : offered & kSingle;
}

uint32_t float_controls(const VkPhysicalDeviceVulkan12Properties& has) {
  return usable_widths(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL, has.shaderSignedZeroInfNanPreserveFloat16,
                       has.shaderSignedZeroInfNanPreserveFloat32, has.shaderSignedZeroInfNanPreserveFloat64)
             << kKeepSpecialValues |
         usable_widths(has.roundingModeIndependence, has.shaderRoundingModeRTEFloat16, has.shaderRoundingModeRTEFloat32,
                       has.shaderRoundingModeRTEFloat64)
             << kRoundToEven |
         usable_widths(has.denormBehaviorIndependence, has.shaderDenormPreserveFloat16, has.shaderDenormPreserveFloat32,
                       has.shaderDenormPreserveFloat64)
             << kKeepSubnormals;
}

/// Without the operations, or with a size that may differ from launch to launch, each work-item is a sub-group.
void choose_sub_groups(const Properties& properties, const Features& features, GpuInfo& info) {
  constexpr VkSubgroupFeatureFlags kNeeded =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const auto& sizes = properties.sizes;
  const bool varies = sizes.minSubgroupSize != sizes.maxSubgroupSize;
  info.reconverges = true;
  if ((properties.v11.subgroupSupportedOperations & kNeeded) != kNeeded ||
      (varies &&
       !(features.sizes.subgroupSizeControl && (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT))))
    return;
  if (varies) {
    info.required_sub_group_size = std::clamp(kWarpSize, sizes.minSubgroupSize, sizes.maxSubgroupSize);
    info.most_threads = std::min<uint64_t>(info.most_threads,
                                           uint64_t{sizes.maxComputeWorkgroupSubgroups} * info.required_sub_group_size);
  }
  info.target.sub_group_size = std::min(varies ? info.required_sub_group_size : properties.v11.subgroupSize, kWarpSize);
  // A software driver runs a sub-group as one vector under a mask, and can do no other.
  info.reconverges = features.reconvergence.is_maximal || properties.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
}

void describe_memory(VkPhysicalDevice gpu, const Properties& properties, GpuInfo& info) {
  constexpr VkMemoryPropertyFlags kAsTheHosts =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  const bool is_integrated =
      info.type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU || info.type == VK_PHYSICAL_DEVICE_TYPE_CPU;
  VkPhysicalDeviceMemoryProperties memory{};
  vk().GetPhysicalDeviceMemoryProperties(gpu, &memory);
  for (const VkMemoryType& type : std::span(memory.memoryTypes, memory.memoryTypeCount)) {
    const bool is_shared = is_integrated && (type.propertyFlags & kAsTheHosts) == kAsTheHosts;
    const bool is_first_own = info.memory == 0 && (type.propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (info.shares_memory || !(is_shared || is_first_own)) continue;
    info.shares_memory = is_shared;
    info.memory = memory.memoryHeaps[type.heapIndex].size;
  }
  info.largest_allocation = std::min(info.memory, properties.v11.maxMemoryAllocationSize);
  if (properties.buffers.maxBufferSize != 0)
    info.largest_allocation = std::min(info.largest_allocation, properties.buffers.maxBufferSize);
  if (info.shares_memory) info.import_alignment = properties.imports.minImportedHostPointerAlignment;
}

/// One that only computes leaves the display its own.
bool choose_queue(VkPhysicalDevice gpu, GpuInfo& info) {
  const auto families = enumerate<VkQueueFamilyProperties>(vk().GetPhysicalDeviceQueueFamilyProperties, gpu);
  const auto merit = [](const VkQueueFamilyProperties& family) {
    return std::tuple((family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0, family.timestampValidBits != 0,
                      !(family.queueFlags & VK_QUEUE_GRAPHICS_BIT));
  };
  const auto best = std::ranges::max_element(families, {}, merit);
  if (best == families.end() || !(best->queueFlags & VK_QUEUE_COMPUTE_BIT)) return false;
  info.queue_family = best - families.begin();
  info.timestamp_bits = best->timestampValidBits;
  return true;
}

}  // namespace

GpuInfo describe(VkPhysicalDevice gpu) {
  VkPhysicalDeviceProperties basic{};
  vk().GetPhysicalDeviceProperties(gpu, &basic);
  GpuInfo info{.name = basic.deviceName,
               .vendor_id = basic.vendorID,
               .driver_version = basic.driverVersion,
               .type = basic.deviceType};
  if (basic.apiVersion < VK_API_VERSION_1_2) {
    info.why_not = format("its driver has Vulkan 1.{}, and Heddle needs 1.2", VK_API_VERSION_MINOR(basic.apiVersion));
    return info;
  }
  const Extensions extensions(gpu);
  const Properties properties(gpu, extensions);
  Features features;
  query(gpu, extensions, features);
  info.driver = properties.v12.driverName;
  std::ranges::copy(properties.v11.deviceUUID, info.uuid.begin());
  std::ranges::copy(basic.pipelineCacheUUID, info.pipeline_cache_uuid.begin());

  const VkPhysicalDeviceLimits& limits = basic.limits;
  info.target = {optional_features(features), float_controls(properties.v12)};
  if (properties.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) info.target.features |= kVulkanEagerLoads;
  info.compute_units =
      properties.nvidia.shaderSMCount + properties.amd.activeComputeUnitCount + properties.arm.shaderCoreCount;
  info.most_threads =
      std::min({limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0], kGpuMaxThreads});
  info.local_bytes = limits.maxComputeSharedMemorySize & -kAlignment;
  std::ranges::copy(limits.maxComputeWorkGroupCount, info.most_groups.begin());
  info.timestamp_nanoseconds = limits.timestampPeriod;
  choose_sub_groups(properties, features, info);
  describe_memory(gpu, properties, info);

  const std::pair<bool, const char*> needs[] = {{features.v12.bufferDeviceAddress, "buffer device addresses"},
                                                {features.head.features.shaderInt64, "64-bit integers"},
                                                {features.v12.timelineSemaphore, "timeline semaphores"},
                                                {choose_queue(gpu, info), "queue that computes"},
                                                {info.memory > 0, "memory"}};
  for (const auto& [is_met, what] : needs)
    if (!is_met && info.why_not.empty()) info.why_not = format("its driver offers no {}", what);
  return info;
}

VkDevice create_device(VkPhysicalDevice gpu, const GpuInfo& info) {
  Features features;
  std::vector<const char*> extensions;
  const auto add = [&](const char* extension, auto& link) {
    extensions.push_back(extension);
    chain(features.head, link);
  };
  const VulkanTarget& target = info.target;
  features.head.features.shaderInt64 = features.v12.bufferDeviceAddress = features.v12.timelineSemaphore = VK_TRUE;
  features.head.features.shaderFloat64 = target.has(kVulkanDouble);
  features.v12.shaderFloat16 = target.has(kVulkanHalf);
  features.v12.shaderBufferInt64Atomics = features.v12.shaderSharedInt64Atomics = target.has(kVulkanAtomics64);
  features.v12.storageBuffer8BitAccess = features.v11.storageBuffer16BitAccess = target.has(kVulkanNarrowAccess);
  features.views.workgroupMemoryExplicitLayout8BitAccess = features.views.workgroupMemoryExplicitLayout16BitAccess =
      target.has(kVulkanNarrowLocalViews);
  features.views.workgroupMemoryExplicitLayout = features.sizes.subgroupSizeControl = VK_TRUE;
  features.floats.shaderBufferFloat32AtomicAdd = features.reconvergence.is_maximal = VK_TRUE;
  if (target.has(kVulkanLocalViews)) add(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME, features.views);
  if (target.has(kVulkanFloatAtomics)) add(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, features.floats);
  if (target.has(kVulkanReconvergence)) add(kReconvergenceExtension, features.reconvergence);
  if (info.required_sub_group_size != 0) add(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, features.sizes);
  if (info.import_alignment != 0) extensions.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);

  const float priority = 0.5F;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = info.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo create{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features.head,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = nullptr;
  check(vk().CreateDevice(gpu, &create, nullptr, &device), "be opened");
  return device;
}

}  // namespace heddle::vulkan
