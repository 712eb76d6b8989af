#pragma once
#include "runtime/base/device.h"

namespace heddle {

Ref<Device> create_cpu_device();

}  // namespace heddle
