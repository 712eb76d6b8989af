#include "devices/vulkan/pipeline.h"

#include <cstring>

#include "devices/gpu/driver_exit.h"
#include "protocol/codec.h"
#include "runtime/base/diagnostics.h"
#include "runtime/base/trace.h"
#include "runtime/compile/cache.h"
#include "support/sync.h"

namespace heddle::vulkan {
namespace {

/// Destroys one of the driver's objects at the end of a scope.
template <class Handle>
struct Temporary {
  VkDevice device;
  void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*);
  Handle handle = nullptr;

  ~Temporary() { destroy(device, handle, nullptr); }
};

void store(const Cache& cache, const Hash& key, VkDevice device, VkPipelineCache compiled) {
  size_t size = 0;
  if (vk().GetPipelineCacheData(device, compiled, &size, nullptr) != VK_SUCCESS ||
      size <= sizeof(VkPipelineCacheHeaderVersionOne))
    return;
  protocol::Response entry;
  entry.code.image.resize(size);
  if (vk().GetPipelineCacheData(device, compiled, &size, entry.code.image.data()) != VK_SUCCESS) return;
  entry.code.image.resize(size);
  cache.store(key, entry);
}

}  // namespace

Pipeline::Pipeline(Gpu& gpu, const std::string& spirv, Shape shape, std::string_view kernel) : gpu_(gpu) {
  const uint64_t begin = now();
  const gpu::DriverCompilation compilation;
  const std::string action = format("compile kernel '{}'", kernel);
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), words.size() * sizeof(uint32_t));
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = words.size() * sizeof(uint32_t),
                                      .pCode = words.data()};
  Temporary<VkShaderModule> module{gpu.device, vk().DestroyShaderModule};
  check(vk().CreateShaderModule(gpu.device, &code, nullptr, &module.handle), action);

  const Cache cache;
  const Hash key = hash_bytes(format("pipeline {} {} {}", shape.threads, shape.local_bytes, hash_bytes(spirv).hex()) +
                              protocol::encode(gpu.info));
  const std::optional<protocol::Response> stored = cache.find(key);
  const VkPipelineCacheCreateInfo earlier{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = stored ? stored->code.image.size() : 0,
                                          .pInitialData = stored ? stored->code.image.data() : nullptr};
  Temporary<VkPipelineCache> compiled{gpu.device, vk().DestroyPipelineCache};
  check(vk().CreatePipelineCache(gpu.device, &earlier, nullptr, &compiled.handle), action);

  uint32_t values[protocol::kVulkanConstantCount];
  VkSpecializationMapEntry entries[protocol::kVulkanConstantCount];
  for (uint32_t id = 0; id < std::size(values); ++id) {
    values[id] = id == protocol::kThreadsConstant
                     ? shape.threads
                     : std::max(shape.local_bytes >> (id - protocol::kLocalBytesConstant), 1U);
    entries[id] = {id, static_cast<uint32_t>(id * sizeof values[0]), sizeof values[0]};
  }
  const VkSpecializationInfo constants{std::size(entries), entries, sizeof values, values};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT lanes{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT, nullptr,
      gpu.info.required_sub_group_size};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = shape.uses_sub_groups && lanes.requiredSubgroupSize != 0 ? &lanes : nullptr,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.handle,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = gpu.layout};
  check(vk().CreateComputePipelines(gpu.device, compiled.handle, 1, &info, nullptr, &pipeline_), action);
  if (gpu.info.type == VK_PHYSICAL_DEVICE_TYPE_CPU) finish_compiling();
  if (!stored) store(cache, key, gpu.device, compiled.handle);
  if (diagnostics.trace) trace::compilation(format("pipeline {}", kernel), begin, stored.has_value());
}

void Pipeline::finish_compiling() const {
  const std::array<uint32_t, protocol::kPushWords> words{};
  try {
    gpu_.timeline.wait(gpu_.timeline.start([&](Batch& batch) { dispatch(batch, words, {0, 0, 0}); }));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the launch will fail too, and say why.
  }
}

Pipeline::~Pipeline() {
  if (const auto alive = gpu::delay_exit()) vk().DestroyPipeline(gpu_.device, pipeline_, nullptr);
}

void Pipeline::dispatch(Batch& batch, std::span<const uint32_t> words, const std::array<uint32_t, 3>& groups) const {
  vk().CmdBindPipeline(batch.commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
  if (!words.empty())
    vk().CmdPushConstants(batch.commands(), gpu_.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, words.size_bytes(),
                          words.data());
  vk().CmdDispatch(batch.commands(), groups[0], groups[1], groups[2]);
}

}  // namespace heddle::vulkan
