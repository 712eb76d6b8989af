#include "devices/cpu/cpu_device.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "devices/cpu/cpu_kernel.h"
#include "devices/cpu/cpu_launch.h"
#include "devices/cpu/features.h"
#include "devices/cpu/launch_policy.h"
#include "devices/cpu/processor.h"
#include "runtime/base/diagnostics.h"
#include "runtime/commands/transfer.h"
#include "runtime/host/cores.h"
#include "runtime/host/host_memory.h"
#include "support/fork.h"
#include "support/settings.h"

namespace heddle {
namespace {

constexpr uint64_t kMaxGroupSize = protocol::kCpuMaxGroupSize;
/// What one worker may need for the private memory of a group.
constexpr uint64_t kMostScratchBytes = by_address_space(protocol::kSmallObjectBytes, 64 << 20);
/// The program, its libraries and its own copies of the data need addresses too.
constexpr uint64_t kMostGlobalBytes = by_address_space(UINT64_MAX, 1536 << 20);

class CpuStream final : public Stream {
 public:
  void launch(const KernelLaunch& launch, Command& command) override { cpu::run_launch(launch, command); }
  void copy(const Copy& copy, Command& command) override { copy.run_on_host(command.compute_units()); }
  void fill(const Fill& fill, Command& command) override { fill.run_on_host(command.compute_units()); }
};

class CpuDevice final : public Device {
 public:
  using Device::Device;

  std::unique_ptr<Stream> create_stream() override { return std::make_unique<CpuStream>(); }

  void shape_groups(const protocol::KernelInfo& kernel, uint64_t max_group_size, Range& range) const override {
    cpu::shape_groups(kernel, max_group_size, properties().compute_units, range);
  }

  void classify(const KernelLaunch& launch, protocol::LaunchClass& facts) const override {
    cpu::classify(launch, properties(), facts);
  }

  void refine(KernelLaunch& launch) const override { cpu::refine(launch); }

  std::unique_ptr<LoadedKernel> load(const protocol::KernelInfo& kernel, const protocol::KernelCode& code,
                                     const std::string& file) override {
    const auto no_fork = hold_off_fork();
    return std::make_unique<cpu::CpuKernel>(kernel.name, code, file);
  }

  void check_resources(const KernelLaunch& launch) const override {
    const protocol::KernelCode& code = static_cast<const cpu::CpuKernel&>(*launch.variant).sizes();
    require(code.fixed_bytes <= kMostScratchBytes && code.item_bytes <= kMostScratchBytes &&
                code.scratch_bytes(launch.range.group_items()) <= kMostScratchBytes,
            CL_OUT_OF_RESOURCES, "a group of kernel '{}' needs more than the limit of {} MiB of private memory",
            launch.kernel.name, kMostScratchBytes >> 20);
  }

  bool runs_target(std::string_view target) const override { return cpu::can_run(target); }

  uint64_t max_group_size(const protocol::KernelInfo& kernel,
                          const std::function<const LoadedKernel&()>& /*general*/) const override {
    if (kernel.private_bytes <= kMostScratchBytes / 4 / kMaxGroupSize) return kMaxGroupSize;
    return std::bit_floor(std::max<uint64_t>(kMostScratchBytes / 4 / kernel.private_bytes, 1));
  }

  void* allocate_shared(uint64_t size, uint64_t alignment) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, std::max(alignment, protocol::kAlignment), size + HostMemory::kSlack) != 0)
      return nullptr;
    advise_huge_pages(memory, size);
    return memory;
  }

  void free_shared(void* memory) noexcept override { std::free(memory); }

  bool can_partition() const override { return true; }

 private:
  Ref<Device> clone(DeviceProperties properties) const override { return make<CpuDevice>(std::move(properties)); }
};

}  // namespace

Ref<Device> create_cpu_device() {
  const cpu::Processor processor = cpu::identify_processor();
  if (processor.why_unusable) {
    if (diagnostics.log) print_diagnostic(format("heddle: there is no CPU device: {}\n", processor.why_unusable));
    return nullptr;
  }
  DeviceProperties properties;
  properties.flushes_floats = processor.flushes_floats;
  properties.features = cpu::features();
  properties.runs_native_kernels = true;
  if (settings::kCpuAsGpu.enabled()) properties.type = CL_DEVICE_TYPE_GPU;
  properties.name = processor.name;
  // Programs choose inline assembly and workarounds by the vendor's name, and those are meant for the vendor's driver.
  properties.vendor = "Heddle";
  properties.vendor_id = processor.vendor_id;
  const std::string_view chosen = settings::kCpuTarget.text();
  properties.target = chosen.empty() ? processor.target : chosen;
  properties.cpu_features = processor.features;
  properties.waits_for_code_in_queue = true;
  properties.fingerprint = processor.fingerprint;
  const Hash identity = hash_bytes(processor.name + processor.fingerprint);
  std::memcpy(properties.uuid.data(), &identity, sizeof identity);

  properties.compute_units = usable_cores();
  properties.clock_megahertz = cpu::clock_megahertz;
  properties.vector_bytes = processor.vector_bytes;
  properties.max_group_size = kMaxGroupSize;
  properties.max_group_sizes = {kMaxGroupSize, kMaxGroupSize, kMaxGroupSize};
  properties.sub_group_size = protocol::kCpuSubGroupSize;
  properties.narrows_sub_groups = true;
  properties.preferred_group_multiple = 32;

  properties.global_memory = std::min(usable_memory() / 4 * 3 >> 20 << 20, kMostGlobalBytes);
  properties.max_allocation = properties.global_memory / 2;
  properties.max_constant_buffer = std::min<uint64_t>(properties.max_allocation, 64 << 20);
  properties.local_memory = 256 << 10;
  properties.cache_bytes = processor.cache_bytes;
  properties.svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
                   CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
  return make<CpuDevice>(std::move(properties));
}

}  // namespace heddle
