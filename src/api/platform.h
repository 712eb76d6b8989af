#pragma once
#include "api/call.h"

namespace heddle::api {

class Platform final : public Object {
 public:
  using ApiHandle = cl_platform_id;
  static constexpr Kind kKind = Kind::Platform;

  /// The first call readies the driver.
  static Platform& get();

 private:
  Platform() : Object(kKind) {}
};

inline constexpr cl_version kOpenClVersion = CL_MAKE_VERSION(3, 1, 0);
inline constexpr const char* kOpenClVersionText = "OpenCL 3.1 Heddle " HEDDLE_VERSION;

/// Without a compiler, the embedded one.
const char* profile();

/// Throws Error if `type` is not valid or there is no such device.
std::vector<Device*> devices_of_type(cl_device_type type);

std::vector<cl_name_version> with_versions(const std::vector<std::string>& extensions);
std::string join_names(const std::vector<cl_name_version>& names);
cl_name_version name_version(std::string_view name, cl_version version);

}  // namespace heddle::api
