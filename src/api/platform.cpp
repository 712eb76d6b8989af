#include "api/platform.h"

#include "api/dispatch.h"
#include "devices/devices.h"
#include "runtime/compile/compiler.h"

namespace heddle::api {

Platform& Platform::get() {
  static Platform* const platform = [] {
    dispatch_table = build_dispatch_table();
    read_diagnostic_settings();
    return new Platform;
  }();
  return *platform;
}

const char* profile() { return compiler_available() ? "FULL_PROFILE" : "EMBEDDED_PROFILE"; }

std::vector<Device*> devices_of_type(cl_device_type type) {
  constexpr cl_device_type kKnown = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                    CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  // CL_DEVICE_TYPE_ALL has 32 bits, and some programs sign-extend it.
  const bool all = (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL;
  require(all || (type != 0 && !(type & ~kKnown)), CL_INVALID_DEVICE_TYPE, "device_type {:#x} is not valid", type);
  std::vector<Device*> devices = root_devices(type);
  if (devices.empty() && (type & CL_DEVICE_TYPE_DEFAULT)) {
    devices = root_devices(CL_DEVICE_TYPE_ALL);
    if (devices.size() > 1) devices.resize(1);
  }
  require(!devices.empty(), CL_DEVICE_NOT_FOUND, "there is no device of type {:#x}{}", type,
          type & CL_DEVICE_TYPE_GPU ? "; HEDDLE_CPU_AS_GPU=1 makes the CPU answer as a GPU" : "");
  return devices;
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version entry{version, {}};
  name.copy(entry.name, sizeof entry.name - 1);
  return entry;
}

std::vector<cl_name_version> with_versions(const std::vector<std::string>& extensions) {
  std::vector<cl_name_version> names;
  names.reserve(extensions.size());
  for (const std::string& name : extensions) names.push_back(name_version(name, protocol::extension_version(name)));
  return names;
}

std::string join_names(const std::vector<cl_name_version>& names) {
  std::string text;
  for (const cl_name_version& entry : names) text += format("{}{}", text.empty() ? "" : " ", entry.name);
  return text;
}

namespace {

void query(cl_platform_info name, InfoWriter out) {
  const auto extensions = [] { return with_versions(protocol::Features().with_common().extensions); };
  switch (name) {
  case CL_PLATFORM_PROFILE: return out.write_text(profile());
  case CL_PLATFORM_VERSION: return out.write_text(kOpenClVersionText);
  case CL_PLATFORM_NUMERIC_VERSION: return out.write<cl_version>(kOpenClVersion);
  case CL_PLATFORM_NAME:
  case CL_PLATFORM_VENDOR: return out.write_text("Heddle");
  case protocol::kPlatformWhyNoGpu: return out.write_text(why_no_gpu());
  case protocol::kPlatformGpusLeftOut: return out.write_text(gpus_left_out());
  case CL_PLATFORM_EXTENSIONS: return out.write_text(join_names(extensions()));
  case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return out.write_array<cl_name_version>(extensions());
  case CL_PLATFORM_HOST_TIMER_RESOLUTION: return out.write<cl_ulong>(1);
  case CL_PLATFORM_ICD_SUFFIX_KHR: return out.write_text("HEDDLE");
  default: refuse_query(name, "a platform");
  }
}

}  // namespace
}  // namespace heddle::api

using namespace heddle;
using namespace heddle::api;

cl_int CL_API_CALL clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms) {
  return api_call(__func__, [&](Call&) {
    require(platforms ? num_entries > 0 : num_platforms != nullptr, CL_INVALID_VALUE, "there is no room for an answer");
    if (platforms) *platforms = wrap(&Platform::get());
    if (num_platforms) *num_platforms = 1;
  });
}

[[gnu::visibility("default")]] cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms,
                                                                         cl_uint* num_platforms) {
  return clGetPlatformIDs(num_entries, platforms, num_platforms);
}

[[gnu::visibility("default")]] cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform, cl_platform_info name,
                                                                    size_t size, void* value, size_t* size_ret) {
  return api_call(__func__, [&](Call& call) {
    if (platform) call.unwrap<Platform>(platform);
    query(name, {size, value, size_ret});
  });
}

cl_int CL_API_CALL clUnloadCompiler() { return CL_SUCCESS; }

cl_int CL_API_CALL clUnloadPlatformCompiler(cl_platform_id platform) {
  return api_call(__func__, [&](Call& call) { call.unwrap<Platform>(platform); });
}
