#include <algorithm>

#include "api/gl_context.h"
#include "api/platform.h"

using namespace heddle;
using namespace heddle::api;

namespace {

std::vector<cl_context_properties> checked_properties(Call& call, const cl_context_properties* list) {
  std::vector<cl_context_properties> properties = copy_properties(list, CL_INVALID_PROPERTY);
  for (size_t i = 0; i + 1 < properties.size(); i += 2) {
    const cl_context_properties value = properties[i + 1];
    if (properties[i] == CL_CONTEXT_PLATFORM) {
      call.unwrap<Platform>(reinterpret_cast<cl_platform_id>(value));
    } else if (!is_gl_property(properties[i])) {
      require(properties[i] == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY, "property {:#x} is not supported",
              properties[i]);
      require(value == CL_TRUE || value == CL_FALSE, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is {}", value);
    }
  }
  return properties;
}

cl_context create(std::vector<Ref<Device>> devices, std::vector<cl_context_properties> properties,
                  Context::Notify notify, void* user_data) {
  const Ref<Context> context = make<Context>(std::move(devices), std::move(properties), notify, user_data);
  try {
    context->share_group = join_share_group(context->properties());
  } catch (const Error& error) {
    context->notify(error.describe());  // No object is left to carry the reason.
    throw;
  }
  return hand_over(context);
}

void query(const Context& context, cl_context_info name, InfoWriter out) {
  switch (name) {
  case CL_CONTEXT_REFERENCE_COUNT: return out.write<cl_uint>(context.reference_count());
  case CL_CONTEXT_NUM_DEVICES: return out.write<cl_uint>(context.devices().size());
  case CL_CONTEXT_DEVICES: return out.write_handles(context.devices());
  case CL_CONTEXT_PROPERTIES: return out.write_array<cl_context_properties>(context.properties());
  default: refuse_query(name, "a context");
  }
}

}  // namespace

cl_context CL_API_CALL clCreateContext(const cl_context_properties* properties, cl_uint num_devices,
                                       const cl_device_id* handles, Context::Notify notify, void* user_data,
                                       cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    std::vector<cl_context_properties> kept = checked_properties(call, properties);
    require(handles && num_devices > 0, CL_INVALID_VALUE, "no device is given");
    require(notify || !user_data, CL_INVALID_VALUE, "user_data is given without pfn_notify");
    std::vector<Ref<Device>> devices;
    for (cl_device_id handle : std::span(handles, num_devices)) {
      Device* device = &call.unwrap<Device>(handle);
      if (std::ranges::find(devices, device, &Ref<Device>::get) == devices.end()) devices.emplace_back(device);
    }
    return create(std::move(devices), std::move(kept), notify, user_data);
  });
}

cl_context CL_API_CALL clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                               Context::Notify notify, void* user_data, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    std::vector<cl_context_properties> kept = checked_properties(call, properties);
    require(notify || !user_data, CL_INVALID_VALUE, "user_data is given without pfn_notify");
    const std::vector<Device*> found = devices_of_type(type);
    return create({found.begin(), found.end()}, std::move(kept), notify, user_data);
  });
}

cl_int CL_API_CALL clRetainContext(cl_context handle) {
  return api_call(__func__, [&](Call& call) { call.retain<Context>(handle); });
}

cl_int CL_API_CALL clReleaseContext(cl_context handle) {
  return api_call(__func__, [&](Call& call) { call.release<Context>(handle); });
}

cl_int CL_API_CALL clGetContextInfo(cl_context handle, cl_context_info name, size_t size, void* value,
                                    size_t* size_ret) {
  return api_call(__func__, [&](Call& call) { query(call.unwrap<Context>(handle), name, {size, value, size_ret}); });
}

cl_int CL_API_CALL clSetContextDestructorCallback(cl_context handle, void(CL_CALLBACK* notify)(cl_context, void*),
                                                  void* user_data) {
  return api_call(__func__, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    require(notify, CL_INVALID_VALUE, "pfn_notify is NULL");
    context.destructor_callbacks.add([=] { notify(handle, user_data); });
  });
}
