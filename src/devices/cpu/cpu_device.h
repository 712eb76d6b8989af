#pragma once
#include "runtime/base/device.h"

namespace heddle {

/// NULL if the processor cannot run Heddle's code.
Ref<Device> create_cpu_device();

}  // namespace heddle
