#pragma once
#include <cstdint>
#include <span>
#include <string_view>

namespace heddle::protocol {

enum DeviceKinds : uint8_t { kCpu = 1, kGpu = 2, kBoth = 3 };

inline DeviceKinds kind_of_target(std::string_view target) { return target.starts_with("sm_") ? kGpu : kCpu; }

struct Feature {
  std::string_view name;
  DeviceKinds devices;
  uint32_t version = 1 << 22;  ///< As CL_MAKE_VERSION packs it.
};

/// The driver reports these, and the front end defines a macro for each.
inline constexpr Feature kExtensions[] = {
    {"cl_khr_icd", kBoth},
    {"cl_khr_extended_versioning", kBoth},
    {"cl_khr_create_command_queue", kBoth},
    {"cl_khr_device_uuid", kBoth},
    {"cl_khr_suggested_local_work_size", kBoth},
    {"cl_khr_command_buffer", kBoth, 9 << 12 | 8},
    {"cl_intel_unified_shared_memory", kCpu},
    {"cl_intel_required_subgroup_size", kBoth},
    {"cl_ext_cxx_for_opencl", kBoth},
    {"cl_khr_byte_addressable_store", kBoth},
    {"cl_khr_global_int32_base_atomics", kBoth},
    {"cl_khr_global_int32_extended_atomics", kBoth},
    {"cl_khr_local_int32_base_atomics", kBoth},
    {"cl_khr_local_int32_extended_atomics", kBoth},
    {"cl_khr_int64_base_atomics", kBoth},
    {"cl_khr_int64_extended_atomics", kBoth},
    {"cl_khr_il_program", kBoth},
    {"cl_khr_expect_assume", kBoth},
    {"cl_khr_spirv_queries", kBoth},
    {"cl_khr_spirv_linkonce_odr", kBoth},
    {"cl_khr_spirv_no_integer_wrap_decoration", kBoth},
    {"cl_khr_fp64", kBoth},
    {"cl_khr_3d_image_writes", kBoth},
    {"cl_khr_depth_images", kBoth},
    {"cl_khr_image2d_from_buffer", kBoth},
    {"cl_khr_fp16", kBoth},
    {"cl_khr_subgroups", kCpu},  // Unlike the core feature, it promises that a sub-group may wait for another.
    {"cl_khr_subgroup_extended_types", kBoth},
    {"cl_khr_subgroup_shuffle", kBoth},
    {"cl_khr_subgroup_shuffle_relative", kBoth},
    {"cl_khr_subgroup_rotate", kBoth},
    {"cl_khr_subgroup_ballot", kBoth},
    {"cl_khr_subgroup_non_uniform_vote", kBoth},
    {"cl_khr_subgroup_non_uniform_arithmetic", kBoth},
    {"cl_khr_subgroup_clustered_reduce", kBoth},
    {"cl_khr_extended_bit_ops", kBoth},
    {"cl_khr_integer_dot_product", kBoth, 2 << 22},
    {"cl_khr_srgb_image_writes", kBoth},
    {"cl_ext_float_atomics", kBoth},
};

/// The optional features of OpenCL C 3.0.
inline constexpr Feature kLanguageFeatures[] = {
    {"__opencl_c_int64", kBoth},
    {"__opencl_c_fp64", kBoth},
    {"__opencl_c_images", kBoth},
    {"__opencl_c_3d_image_writes", kBoth},
    {"__opencl_c_read_write_images", kBoth},
    {"__opencl_c_generic_address_space", kBoth},
    {"__opencl_c_program_scope_global_variables", kBoth},
    {"__opencl_c_subgroups", kBoth},
    {"__opencl_c_work_group_collective_functions", kBoth},
    {"__opencl_c_atomic_order_acq_rel", kBoth},
    {"__opencl_c_atomic_order_seq_cst", kBoth},
    {"__opencl_c_atomic_scope_device", kBoth},
    {"__opencl_c_integer_dot_product_input_4x8bit", kBoth},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", kBoth},
    {"__opencl_c_ext_fp16_global_atomic_add", kBoth},
    {"__opencl_c_ext_fp16_global_atomic_min_max", kBoth},
    {"__opencl_c_ext_fp16_global_atomic_load_store", kBoth},
    {"__opencl_c_ext_fp16_local_atomic_add", kBoth},
    {"__opencl_c_ext_fp16_local_atomic_min_max", kBoth},
    {"__opencl_c_ext_fp16_local_atomic_load_store", kBoth},
    {"__opencl_c_ext_fp32_global_atomic_add", kBoth},
    {"__opencl_c_ext_fp32_global_atomic_min_max", kBoth},
    {"__opencl_c_ext_fp32_local_atomic_add", kBoth},
    {"__opencl_c_ext_fp32_local_atomic_min_max", kBoth},
    {"__opencl_c_ext_fp64_global_atomic_add", kBoth},
    {"__opencl_c_ext_fp64_global_atomic_min_max", kBoth},
    {"__opencl_c_ext_fp64_local_atomic_add", kBoth},
    {"__opencl_c_ext_fp64_local_atomic_min_max", kBoth},
    {"__opencl_c_atomic_scope_all_devices", kCpu},
    {"__opencl_c_pipes", kCpu},
    {"__opencl_c_device_enqueue", kCpu},
};

/// The sizes that a kernel may require, in rising order. A ballot has 32 bits.
inline std::span<const uint32_t> sub_group_sizes(DeviceKinds device) {
  static constexpr uint32_t kSizes[] = {4, 8, 16, 32};
  return std::span(kSizes).last(device == kGpu ? 1 : std::size(kSizes));
}

/// A platform query of Heddle's own, for `heddle devices`: why there is no GPU device, or empty text.
inline constexpr uint32_t kPlatformWhyNoGpu = 0x7E00;

}  // namespace heddle::protocol
