#include "devices/devices.h"

#include "devices/cpu/cpu_device.h"

namespace heddle {

std::vector<Device*> root_devices(cl_device_type types) {
  std::vector<Device*> devices;
  static Device* const cpu = create_cpu_device().leak();
  if (types & cpu->properties().type) devices.push_back(cpu);
  return devices;
}

}  // namespace heddle
