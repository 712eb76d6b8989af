#include "devices/devices.h"

#include "devices/cpu/cpu_device.h"
#include "devices/cuda/cuda_device.h"
#include "devices/fpga/fpga_device.h"
#include "devices/vulkan/vulkan_device.h"
#include "runtime/base/diagnostics.h"
#include "support/settings.h"

namespace heddle {

namespace {

/// The other devices have 64-bit addresses, and a 32-bit build leaves their code out.
constexpr bool kHasOnlyCpu = sizeof(void*) < 8;

std::string why_gpus_are_hidden() {
  if (kHasOnlyCpu) return "a 32-bit process has only the CPU device";
  if (settings::kCpuAsGpu.enabled()) return "the CPU stands in for it, as HEDDLE_CPU_AS_GPU asks";
  if (diagnostics.check) return "checked mode has only the CPU device";
  return "";
}

const Gpus& nvidia_gpus() {
  static const Gpus& none = *new Gpus;
  if constexpr (kHasOnlyCpu)
    return none;
  else
    return takes_every_gpu() ? none : find_gpus();
}

const VulkanGpus& vulkan_gpus() {
  static const auto* gpus = new VulkanGpus(find_vulkan_gpus(nvidia_gpus().devices));
  return *gpus;
}

}  // namespace

std::string why_no_gpu() {
  if (std::string why = why_gpus_are_hidden(); !why.empty()) return why;
  if (!nvidia_gpus().devices.empty() || !vulkan_gpus().devices.empty()) return "";
  if (takes_every_gpu()) return vulkan_gpus().why_none;
  return nvidia_gpus().why_none + (vulkan_gpus().why_none.empty() ? "" : "; " + vulkan_gpus().why_none);
}

std::string gpus_left_out() { return why_gpus_are_hidden().empty() ? vulkan_gpus().left_out : ""; }

std::vector<Device*> root_devices(cl_device_type types) {
  std::vector<Device*> devices;
  if ((types & CL_DEVICE_TYPE_GPU) && why_gpus_are_hidden().empty()) {
    devices = nvidia_gpus().devices;
    devices.insert(devices.end(), vulkan_gpus().devices.begin(), vulkan_gpus().devices.end());
  }
  static Device* const cpu = create_cpu_device().leak();
  if (cpu && (types & cpu->properties().type)) devices.push_back(cpu);
  if constexpr (!kHasOnlyCpu) {
    if ((types & CL_DEVICE_TYPE_ACCELERATOR) && settings::kFpga.enabled() && !diagnostics.check) {
      static Device* const fpga = create_fpga_device().leak();
      devices.push_back(fpga);
    }
  }
  return devices;
}

}  // namespace heddle
