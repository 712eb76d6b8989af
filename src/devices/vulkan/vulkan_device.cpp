#include "devices/vulkan/vulkan_device.h"

#include <algorithm>

#include "devices/gpu/launch_policy.h"
#include "devices/vulkan/features.h"
#include "devices/vulkan/shader.h"
#include "devices/vulkan/stream.h"
#include "devices/vulkan/survey.h"
#include "devices/vulkan/transfers.h"
#include "runtime/host/cores.h"
#include "support/settings.h"

namespace heddle::vulkan {
namespace {

constexpr uint64_t kMostPrivateBytes = 1 << 20;
/// Where the driver does not say. Only the cutting of ranges depends on it.
constexpr uint32_t kUnitsOfCard = 32, kUnitsOfIntegratedGpu = 8;
/// Vulkan has no query for these, and programs divide by them.
constexpr cl_uint kNominalMegahertz = 1000;
constexpr uint64_t kNominalCacheBytes = 1 << 20;

/// So that one driver can stand in for poorer ones in tests, and so that a user can avoid a feature that is faulty.
void drop_unwanted_features(GpuInfo& gpu) {
  const std::string list = format(",{},", settings::kVulkanWithout.text());
  const auto is_unwanted = [&](std::string_view name) { return list.find(format(",{},", name)) != std::string::npos; };
  for (size_t bit = 0; bit < std::size(protocol::kVulkanFeatureNames); ++bit)
    if (is_unwanted(protocol::kVulkanFeatureNames[bit])) gpu.target.features &= ~(1U << bit);
  if (is_unwanted("shared-memory")) gpu.shares_memory = gpu.shares_addresses = false;
  if (is_unwanted("sub-groups")) gpu.target.sub_group_size = 1;
}

uint32_t compute_units(const GpuInfo& gpu) {
  if (gpu.compute_units != 0) return gpu.compute_units;
  if (gpu.type == VK_PHYSICAL_DEVICE_TYPE_CPU) return usable_cores();
  return gpu.type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? kUnitsOfCard : kUnitsOfIntegratedGpu;
}

DeviceProperties properties_of(const GpuInfo& gpu) {
  constexpr uint64_t kMebibyte = 1 << 20;
  DeviceProperties device;
  device.features = features(gpu.target, gpu.reconverges);
  device.type = CL_DEVICE_TYPE_GPU;
  device.name = gpu.name + " (Vulkan)";
  // Not the maker's name: programs that see it use the maker's own extensions and assembly language.
  device.vendor = "Vulkan driver " + gpu.driver;
  device.vendor_id = gpu.vendor_id;
  device.uuid = gpu.uuid;
  device.target = gpu.target.name();
  device.compute_units = compute_units(gpu);
  device.clock_megahertz = [] { return kNominalMegahertz; };
  device.max_group_size = gpu.most_threads;
  device.max_group_sizes.fill(gpu.most_threads);
  device.sub_group_size = device.preferred_group_multiple = gpu.target.sub_group_size;
  device.uses_host_memory = false;
  device.shares_memory = gpu.shares_memory;
  device.svm = gpu.shares_addresses ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0;
  device.global_memory = gpu.memory;
  device.max_allocation =
      (std::min(gpu.largest_allocation, gpu.memory / 4 * 3) - 3 * Heap::kSlack) / kMebibyte * kMebibyte;
  device.max_constant_buffer = kMebibyte;
  device.local_memory = gpu.local_bytes;
  device.has_dedicated_local_memory = gpu.type != VK_PHYSICAL_DEVICE_TYPE_CPU;
  device.cache_bytes = kNominalCacheBytes;
  device.flushes_floats = !gpu.target.has(protocol::kVulkanSubnormals);
  device.flushes_doubles = !gpu.target.has(protocol::kVulkanSubnormals64);
  return device;
}

class VulkanDevice final : public Device {
 public:
  VulkanDevice(GpuInfo info, std::vector<Uuid> taken)
      : Device(properties_of(info)), info_(std::move(info)), taken_(std::move(taken)) {}

  std::unique_ptr<Stream> create_stream() override { return vulkan::create_stream(*this, open()); }

  void shape_groups(const protocol::KernelInfo& kernel, uint64_t /*max_group_size*/, Range& range) const override {
    gpu::shape_groups(kernel, properties(), range);
  }

  void classify(const KernelLaunch& launch, protocol::LaunchClass& facts) const override {
    gpu::classify(launch, properties(), facts);
  }

  std::unique_ptr<LoadedKernel> load(const protocol::KernelInfo& kernel, const protocol::KernelCode& code,
                                     const std::string& /*file*/) override {
    return std::make_unique<Shader>(open(), info_.target, kernel, code);
  }

  void check_resources(const KernelLaunch& launch) const override {
    const uint64_t local = Shader::of(launch).local_bytes(launch);
    require(local <= info_.local_bytes, CL_OUT_OF_RESOURCES,
            "kernel '{}' needs {} bytes of local memory with padding, and the GPU has {}", launch.kernel.name, local,
            info_.local_bytes);
    require(launch.kernel.private_bytes <= kMostPrivateBytes, CL_OUT_OF_RESOURCES,
            "kernel '{}' needs {} bytes of private memory, and the GPU's limit is {}", launch.kernel.name,
            launch.kernel.private_bytes, kMostPrivateBytes);
    // Another device of the context may have SVM, and its addresses would fault here.
    for (const KernelLaunch::Binding& binding : launch.bindings)
      require(info_.shares_addresses || (binding.memory && !binding.memory->storage().is_only_on_host()),
              CL_INVALID_OPERATION, "argument {} of kernel '{}' is in SVM, which this GPU cannot reach", binding.index,
              launch.kernel.name);
  }

  /// Each kernel says which of the other features it needs. How exact the arithmetic is must be as the code assumes.
  bool runs_target(std::string_view name) const override {
    using namespace protocol;
    constexpr uint32_t kAssumed = kVulkanFma | kVulkanFma64 | kVulkanExactDivision | kVulkanExactDivision64 |
                                  kVulkanQuotients | kVulkanRoots | kVulkanSubnormals | kVulkanSubnormals64;
    const auto target = VulkanTarget::parse(name);
    return target && !(target->features & kAssumed & ~info_.target.features);
  }

  uint64_t max_group_size(const protocol::KernelInfo& /*kernel*/,
                          const std::function<const LoadedKernel&()>& /*general*/) const override {
    return info_.most_threads;
  }

  uint64_t allocate(uint64_t size) override {
    return open().heap.allocate(size, info_.shares_memory ? Heap::kMapped : Heap::kOwn);
  }
  void free(uint64_t address) noexcept override { open().heap.free(address); }
  void upload(uint64_t address, const void* host, uint64_t size) override {
    vulkan::upload(open(), {address}, {reinterpret_cast<uint64_t>(host)}, {size, 1, 1});
  }
  void download(void* host, uint64_t address, uint64_t size) override {
    vulkan::download(open(), {reinterpret_cast<uint64_t>(host)}, {address}, {size, 1, 1});
  }

  SharedBytes share(void* host, uint64_t size) noexcept override try {
    Heap& heap = open().heap;
    if (host) return {static_cast<char*>(host), heap.import(static_cast<char*>(host), size)};
    const uint64_t address = heap.allocate(size, Heap::kMapped);
    return {heap.locate(address).host, address};
  } catch (...) {
    return {};  // The command that first uses the buffer will say why.
  }

  void* allocate_shared(uint64_t size, uint64_t alignment) override {
    if (alignment > Heap::kSlack) return nullptr;
    return reinterpret_cast<void*>(open().heap.allocate(size, Heap::kMapped));
  }
  void free_shared(void* memory) noexcept override { free(reinterpret_cast<uint64_t>(memory)); }

 private:
  Gpu& open() {
    if (Gpu* gpu = open_.load(std::memory_order_acquire)) return *gpu;
    try {
      open_ = &Gpu::open(info_);
    } catch (const Error&) {
      forget_survey(taken_);
      throw;
    }
    return *open_;
  }

  const GpuInfo info_;
  const std::vector<Uuid> taken_;
  std::atomic<Gpu*> open_{nullptr};
};

}  // namespace
}  // namespace heddle::vulkan

heddle::VulkanGpus heddle::find_vulkan_gpus(const std::vector<Device*>& others) try {
  using namespace vulkan;
  if (!settings::kVulkan.enabled()) return {.why_none = "HEDDLE_VULKAN turns Vulkan off"};
  std::vector<Uuid> taken;
  for (const Device* other : others) taken.push_back(other->properties().uuid);
  VulkanGpus found;
  for (GpuInfo& gpu : survey(taken)) {
    drop_unwanted_features(gpu);
    if (gpu.why_not.empty())
      found.devices.push_back(make<VulkanDevice>(std::move(gpu), taken).leak());
    else
      found.left_out += format("{}: {}\n", gpu.name, gpu.why_not);
  }
  return found;
} catch (const Error& error) {
  return {.why_none = error.reason()};
}
