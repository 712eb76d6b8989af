#pragma once
#include "protocol/features.h"
#include "protocol/gpu_abi.h"

namespace heddle::cuda {

inline protocol::Features features() {
  return protocol::Features{.sub_group_sizes = {protocol::kWarpSize}}.with_common();
}

}  // namespace heddle::cuda
