#pragma once
#include "runtime/base/device.h"

namespace heddle {

/// A device with memory of its own, for tests of how bytes move.
class DeviceWithoutKernels : public Device {
 public:
  DeviceWithoutKernels() : Device({.name = "mock", .uses_host_memory = false}) {}

  void shape_groups(const protocol::KernelInfo&, uint64_t, Range&) const override {}
  void classify(const KernelLaunch&, protocol::LaunchClass&) const override {}
  std::unique_ptr<LoadedKernel> load(const protocol::KernelInfo&, const protocol::KernelCode&,
                                     const std::string&) override {
    return nullptr;
  }
  uint64_t max_group_size(const protocol::KernelInfo&, const std::function<const LoadedKernel&()>&) const override {
    return 1;
  }

  uint64_t allocate(uint64_t size) override { return reinterpret_cast<uint64_t>(new char[size]); }
  void free(uint64_t address) noexcept override { delete[] reinterpret_cast<char*>(address); }
};

}  // namespace heddle
