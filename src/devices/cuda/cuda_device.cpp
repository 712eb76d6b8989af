#include "devices/cuda/cuda_device.h"

#include <algorithm>
#include <charconv>

#include "devices/cuda/card_memory.h"
#include "devices/cuda/features.h"
#include "devices/cuda/gl_interop.h"
#include "devices/cuda/gpu_kernel.h"
#include "devices/cuda/gpu_stream.h"
#include "devices/cuda/launch_policy.h"
#include "support/settings.h"

namespace heddle::cuda {
namespace {

constexpr cl_uint kNvidiaVendorId = 0x10DE;
/// What every card has. It leaves room for the memory that collective functions take.
constexpr uint64_t kLocalMemory = 48 << 10;
constexpr uint64_t kMostPrivateBytes = 512 << 10;

int attribute(int device, Attribute name) {
  int value = 0;
  driver().device_attribute(&value, name, device);
  return value;
}

uint32_t capability_of(int device) {
  return 10 * attribute(device, Attribute::kCapabilityMajor) + attribute(device, Attribute::kCapabilityMinor);
}

DeviceProperties describe_card(int device) {
  DeviceProperties card;
  card.features = features();
  card.has_dedicated_local_memory = true;
  card.type = CL_DEVICE_TYPE_GPU;
  char name[256] = {};
  driver().device_name(name, sizeof name - 1, device);
  card.name = name;
  card.vendor = "Heddle";  // Programs answer "NVIDIA" with inline PTX and options that only NVIDIA's compiler has.
  card.vendor_id = kNvidiaVendorId;
  driver().device_uuid(card.uuid.data(), device);
  card.target = format("sm_{}", capability_of(device));
  card.compute_units = attribute(device, Attribute::kMultiprocessors);
  card.clock_megahertz = [device] { return attribute(device, Attribute::kClockKilohertz) / 1000; };
  card.max_group_size = protocol::kGpuMaxThreads;
  card.max_group_sizes.fill(protocol::kGpuMaxThreads);
  card.sub_group_size = card.preferred_group_multiple = protocol::kWarpSize;

  size_t memory = 0;
  driver().device_memory(&memory, device);
  card.uses_host_memory = false;
  card.global_memory = memory;
  card.max_allocation = memory / 4 >> 20 << 20;
  card.max_constant_buffer = 1 << 20;
  card.local_memory = kLocalMemory;
  card.cache_bytes = attribute(device, Attribute::kCacheBytes);
  card.cache_line = 128;
  card.svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  card.error_correction = attribute(device, Attribute::kErrorCorrection) != 0;
  return card;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int device)
      : Device(describe_card(device)),
        device_(device),
        most_shared_bytes_(attribute(device, Attribute::kMostSharedBytes)) {}

  std::unique_ptr<Stream> create_stream() override { return create_gpu_stream(*this, open().session); }

  void shape_groups(const protocol::KernelInfo& kernel, uint64_t /*max_group_size*/, Range& range) const override {
    cuda::shape_groups(kernel, properties(), range);
  }

  void classify(const KernelLaunch& launch, protocol::LaunchClass& facts) const override {
    cuda::classify(launch, properties(), facts);
  }

  std::unique_ptr<LoadedKernel> load(const protocol::KernelInfo& kernel, const protocol::KernelCode& code,
                                     const std::string& /*file*/) override {
    return std::make_unique<GpuKernel>(open().session, kernel, code, most_shared_bytes_);
  }

  void check_resources(const KernelLaunch& launch) const override {
    const uint64_t shared = static_cast<const GpuKernel&>(*launch.variant).shared_bytes(launch);
    require(shared <= static_cast<uint64_t>(most_shared_bytes_), CL_OUT_OF_RESOURCES,
            "kernel '{}' needs {} bytes of local memory with padding, and the GPU has {}", launch.kernel.name, shared,
            most_shared_bytes_);
    require(launch.kernel.private_bytes <= kMostPrivateBytes, CL_OUT_OF_RESOURCES,
            "kernel '{}' needs {} bytes of private memory, and the GPU's limit is {}", launch.kernel.name,
            launch.kernel.private_bytes, kMostPrivateBytes);
  }

  /// The driver assembles PTX for any later card.
  bool runs_target(std::string_view target) const override {
    uint32_t capability = 0;
    return protocol::is_ptx_target(target) &&
           std::from_chars(target.begin() + 3, target.end(), capability).ptr == target.end() &&
           capability <= capability_of(device_);
  }

  /// Each variant is assembled for its group size, so no kernel has a lower limit.
  uint64_t max_group_size(const protocol::KernelInfo& /*kernel*/,
                          const std::function<const LoadedKernel&()>& /*general*/) const override {
    return protocol::kGpuMaxThreads;
  }

  uint64_t allocate(uint64_t size) override { return open().memory.allocate(size); }
  void free(uint64_t address) noexcept override { open().memory.free(address); }
  void upload(uint64_t address, const void* host, uint64_t size) override {
    open().memory.upload(address, static_cast<const char*>(host), size);
  }
  void download(void* host, uint64_t address, uint64_t size) override {
    open().memory.download(static_cast<char*>(host), address, size);
  }

  void* allocate_shared(uint64_t size, uint64_t alignment) override {
    void* memory = open().memory.allocate_shared(size);
    if (!memory || reinterpret_cast<uint64_t>(memory) % std::max<uint64_t>(alignment, 1) == 0) return memory;
    free_shared(memory);
    return nullptr;
  }
  void free_shared(void* memory) noexcept override { open().memory.free_shared(memory); }

  std::unique_ptr<GlImport> import_gl(const GlObjectName& object) override {
    return cuda::import_gl(device_, open().session, object);
  }
  bool draws_current_gl_context() const override { return cuda::draws_current_gl_context(device_); }

 private:
  struct Open {
    explicit Open(int device)
        : session(device), memory(session, attribute(device, Attribute::kConcurrentManagedAccess) != 0) {}
    Session session;
    CardMemory memory;
  };

  /// The card stays open until the process ends.
  Open& open() {
    const std::lock_guard lock(mutex_);
    if (!open_) open_.emplace(device_);
    return *open_;
  }

  const int device_;
  const int most_shared_bytes_;
  std::mutex mutex_;  ///< Guards open_.
  std::optional<Open> open_;
};

Gpus list_gpus() {
  Gpus gpus{{}, load_driver()};
  if (!gpus.why_none.empty()) return gpus;
  gpus.why_none = "NVIDIA's driver finds no card";
  int count = 0;
  driver().device_count(&count);
  for (int ordinal = 0, device = 0; ordinal < count && driver().device(&device, ordinal) == Result::kSuccess;
       ++ordinal) {
    if (capability_of(device) >= protocol::kGpuLeastCapability && attribute(device, Attribute::kUnifiedAddressing))
      gpus.devices.push_back(make<CudaDevice>(device).leak());
    else
      gpus.why_none =
          format("the card's compute capability is {}, and Heddle needs 70 (Volta) or later", capability_of(device));
  }
  if (gpus.devices.empty()) return gpus;
  gpus.why_none.clear();
  std::ranges::rotate(gpus.devices,
                      gpus.devices.begin() + static_cast<ptrdiff_t>(local_ranks().rank % gpus.devices.size()));
  return gpus;
}

}  // namespace
}  // namespace heddle::cuda

const heddle::Gpus& heddle::find_gpus() {
  static const auto* gpus = new Gpus(cuda::list_gpus());
  return *gpus;
}
