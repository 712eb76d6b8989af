#include "runtime/device.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "protocol/launch_abi.h"
#include "runtime/error.h"
#include "runtime/host_memory.h"
#include "runtime/queue.h"
#include "runtime/transfer.h"

namespace heddle {
namespace {

bool lists(std::span<const protocol::Feature> table, std::string_view name, protocol::DeviceKinds kind) {
  return std::ranges::any_of(table,
                             [&](const protocol::Feature& row) { return row.name == name && row.devices & kind; });
}

}  // namespace

void Stream::copy(const Copy& copy, Command& command) {
  copy.run_on_host(command.queue().device().properties().compute_units);
}

void Stream::fill(const Fill& fill, Command& command) {
  fill.run_on_host(command.queue().device().properties().compute_units);
}

bool Device::has_extension(std::string_view name) const { return lists(protocol::kExtensions, name, properties_.kind); }

bool Device::has_language_feature(std::string_view name) const {
  return lists(protocol::kLanguageFeatures, name, properties_.kind);
}

uint64_t Device::allocate(uint64_t /*size*/) {
  throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} has no memory of its own", properties_.name);
}

void* Device::allocate_shared(uint64_t size, uint64_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, protocol::kAlignment), size + HostMemory::kSlack) != 0)
    return nullptr;
  advise_huge_pages(memory, size);
  return memory;
}

void Device::free_shared(void* memory) noexcept { std::free(memory); }

Ref<Device> Device::create_sub_device(cl_uint compute_units, std::vector<cl_device_partition_property> partition) {
  DeviceProperties part = properties_;
  part.compute_units = compute_units;
  Ref<Device> device = clone(std::move(part));
  device->parent_ = this;
  device->partition_ = std::move(partition);
  return device;
}

}  // namespace heddle
