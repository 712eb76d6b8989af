#pragma once
#include "runtime/base/device.h"

namespace heddle {

struct Gpus {
  std::vector<Device*> devices;  ///< In CUDA's order.
  std::string why_none;
};

/// The NVIDIA cards that Heddle can use. The first call loads the driver, but opens no card.
const Gpus& find_gpus();

}  // namespace heddle
