#pragma once
#include "protocol/features.h"
#include "protocol/gpu_abi.h"

namespace heddle::cuda {

inline protocol::Features features() {
  return protocol::Features{
      .extensions = {"cl_khr_subgroups", "cl_khr_pci_bus_info", "cl_nv_device_attribute_query",
                     "cl_nv_compiler_options", "cl_nv_pragma_unroll"},
      .sub_group_sizes = {protocol::kWarpSize},
  }
      .with_common();
}

}  // namespace heddle::cuda
