#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::protocol {

/// What the runtime and the built-in library give every device. The platform reports these.
inline constexpr std::string_view kCommonExtensions[] = {
    "cl_khr_icd",
    "cl_khr_extended_versioning",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_suggested_local_work_size",
    "cl_khr_command_buffer",
    "cl_intel_required_subgroup_size",
    "cl_ext_cxx_for_opencl",
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_il_program",
    "cl_khr_expect_assume",
    "cl_khr_spirv_queries",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_fp64",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_image2d_from_buffer",
    "cl_khr_fp16",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_srgb_image_writes",
    "cl_ext_float_atomics",
    "cl_khr_gl_sharing",
    "cl_khr_gl_event",
    "cl_khr_gl_depth_images",
    "cl_khr_egl_image",
};

/// The same for the optional features of OpenCL C 3.0.
inline constexpr std::string_view kCommonLanguageFeatures[] = {
    "__opencl_c_int64",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_read_write_images",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
};

/// As CL_MAKE_VERSION packs it.
inline uint32_t extension_version(std::string_view name) {
  if (name == "cl_khr_command_buffer") return 9 << 12 | 8;
  return (name == "cl_khr_integer_dot_product" ? 2 : 1) << 22;
}

/// What one device offers. The driver reports it and sends it with each build, and the front end defines a macro for
/// each name.
struct Features {
  std::vector<std::string> extensions;
  std::vector<std::string> language;
  std::vector<uint32_t> sub_group_sizes;  ///< That a kernel may require, in rising order. A ballot has 32 bits.
  uint32_t address_bits = 64;

  /// These, after the common ones.
  Features with_common() && {
    const auto prepend = [](std::vector<std::string>& names, const auto& common) {
      std::vector<std::string> all(std::begin(common), std::end(common));
      all.insert(all.end(), names.begin(), names.end());
      names = std::move(all);
    };
    prepend(extensions, kCommonExtensions);
    prepend(language, kCommonLanguageFeatures);
    return std::move(*this);
  }
  template <class Archive>
  void fields(Archive& archive) {
    archive(extensions, language, sub_group_sizes, address_bits);
  }
};

/// A platform query of Heddle's own, for `heddle devices`: why there is no GPU device, or empty text.
inline constexpr uint32_t kPlatformWhyNoGpu = 0x7E00;
/// Another: a line for each GPU of Vulkan's that is not a device, with the reason.
inline constexpr uint32_t kPlatformGpusLeftOut = 0x7E10;

}  // namespace heddle::protocol
