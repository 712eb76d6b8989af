#include "runtime/base/device.h"

#include <algorithm>

#include "runtime/base/error.h"

namespace heddle {

bool Device::has_extension(std::string_view name) const {
  return std::ranges::count(properties_.features.extensions, name) > 0;
}

bool Device::has_language_feature(std::string_view name) const {
  return std::ranges::count(properties_.features.language, name) > 0;
}

uint64_t Device::allocate(uint64_t /*size*/) {
  throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} has no memory of its own", properties_.name);
}

Ref<Device> Device::create_sub_device(cl_uint compute_units, std::vector<cl_device_partition_property> partition) {
  DeviceProperties part = properties_;
  part.compute_units = compute_units;
  Ref<Device> device = clone(std::move(part));
  device->parent_ = this;
  device->partition_ = std::move(partition);
  return device;
}

}  // namespace heddle
