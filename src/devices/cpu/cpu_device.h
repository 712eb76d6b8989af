#pragma once
#include "runtime/device.h"

namespace heddle {

Ref<Device> create_cpu_device();

}  // namespace heddle
