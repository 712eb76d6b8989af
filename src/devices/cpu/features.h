#pragma once
#include "protocol/features.h"

namespace heddle::cpu {

inline protocol::Features features(uint32_t address_bits = 8 * sizeof(void*)) {
  return protocol::Features{
      // Unlike the core feature, cl_khr_subgroups promises that a sub-group may wait for another.
      .extensions = {"cl_intel_unified_shared_memory", "cl_khr_subgroups", "cl_intel_subgroups"},
      .language = {"__opencl_c_atomic_scope_all_devices", "__opencl_c_pipes", "__opencl_c_device_enqueue"},
      .sub_group_sizes = {4, 8, 16, 32},
      .address_bits = address_bits,
  }
      .with_common();
}

}  // namespace heddle::cpu
