#include <algorithm>

#include "api/platform.h"

using namespace heddle;
using namespace heddle::api;

namespace {

/// The compute units of each sub-device, and in `used` the properties that say so.
std::vector<cl_uint> partition_sizes(const Device& device, const cl_device_partition_property* properties,
                                     std::vector<cl_device_partition_property>& used) {
  const cl_device_partition_property units = device.properties().compute_units;
  require(properties, CL_INVALID_VALUE, "properties is NULL");
  require(device.can_partition(), CL_INVALID_VALUE, "{} cannot be partitioned", device.properties().name);
  if (properties[0] == CL_DEVICE_PARTITION_EQUALLY) {
    const cl_device_partition_property each = properties[1];
    require(each > 0, CL_INVALID_VALUE, "a sub-device cannot have {} compute units", each);
    require(each <= units, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has {} compute units, not {}", units, each);
    require(each < units, CL_DEVICE_PARTITION_FAILED, "one sub-device of all {} compute units is no partition", units);
    used = {properties[0], each, 0};
    return std::vector<cl_uint>(units / each, each);
  }
  require(properties[0] == CL_DEVICE_PARTITION_BY_COUNTS, CL_INVALID_VALUE, "partition scheme {:#x} is not supported",
          properties[0]);
  std::vector<cl_uint> sizes;
  cl_device_partition_property left = units;
  const cl_device_partition_property* count = properties + 1;
  for (; *count != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; left -= *count++) {
    require(*count > 0 && *count <= left, CL_INVALID_DEVICE_PARTITION_COUNT,
            "sub-device {} asks for {} compute units, and {} are left", sizes.size(), *count, left);
    sizes.push_back(*count);
  }
  require(!sizes.empty(), CL_INVALID_DEVICE_PARTITION_COUNT, "the list of counts is empty");
  used.assign(properties, count + 1);
  used.push_back(0);
  return sizes;
}

}  // namespace

cl_int CL_API_CALL clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint num_entries,
                                  cl_device_id* devices, cl_uint* num_devices) {
  return api_call(__func__, [&](Call& call) {
    if (platform) call.unwrap<Platform>(platform);
    require(devices ? num_entries > 0 : num_devices != nullptr, CL_INVALID_VALUE, "there is no room for an answer");
    if (num_devices) *num_devices = 0;
    const std::vector<Device*> found = devices_of_type(type);
    for (size_t i = 0; devices && i < std::min<size_t>(num_entries, found.size()); ++i) devices[i] = wrap(found[i]);
    if (num_devices) *num_devices = found.size();
  });
}

cl_int CL_API_CALL clCreateSubDevices(cl_device_id handle, const cl_device_partition_property* properties,
                                      cl_uint num_devices, cl_device_id* out_devices, cl_uint* num_devices_ret) {
  return api_call(__func__, [&](Call& call) {
    auto& device = call.unwrap<Device>(handle);
    std::vector<cl_device_partition_property> used;
    const std::vector<cl_uint> sizes = partition_sizes(device, properties, used);
    require(!out_devices || num_devices >= sizes.size(), CL_INVALID_VALUE,
            "num_devices is {}, but the partition has {} sub-devices", num_devices, sizes.size());
    for (size_t i = 0; out_devices && i < sizes.size(); ++i)
      out_devices[i] = hand_over(device.create_sub_device(sizes[i], used));
    if (num_devices_ret) *num_devices_ret = sizes.size();
  });
}

cl_int CL_API_CALL clRetainDevice(cl_device_id handle) {
  return api_call(__func__, [&](Call& call) {
    if (call.unwrap<Device>(handle).parent()) call.retain<Device>(handle);
  });
}

cl_int CL_API_CALL clReleaseDevice(cl_device_id handle) {
  return api_call(__func__, [&](Call& call) {
    if (call.unwrap<Device>(handle).parent()) call.release<Device>(handle);
  });
}

// Every device reports its times on the host's clock.
cl_int CL_API_CALL clGetDeviceAndHostTimer(cl_device_id handle, cl_ulong* device_timestamp, cl_ulong* host_timestamp) {
  return api_call(__func__, [&](Call& call) {
    call.unwrap<Device>(handle);
    require(device_timestamp && host_timestamp, CL_INVALID_VALUE, "device_timestamp or host_timestamp is NULL");
    *device_timestamp = *host_timestamp = now();
  });
}

cl_int CL_API_CALL clGetHostTimer(cl_device_id handle, cl_ulong* host_timestamp) {
  return api_call(__func__, [&](Call& call) {
    call.unwrap<Device>(handle);
    require(host_timestamp, CL_INVALID_VALUE, "host_timestamp is NULL");
    *host_timestamp = now();
  });
}
