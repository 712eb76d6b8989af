#include <algorithm>

#include "api/device_limits.h"
#include "api/platform.h"
#include "api/spirv_info.h"
#include "protocol/binary.h"
#include "protocol/launch_abi.h"
#include "runtime/compile/compiler.h"

using namespace heddle;
using namespace heddle::api;

namespace {

constexpr cl_device_fp_config kIeee =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

/// Clients key their caches of binaries on it, and one from an ordinary run has no source lines.
std::string driver_version() {
  return format("{}.{}{}", HEDDLE_VERSION, protocol::kBinaryVersion, diagnostics.lines ? "+lines" : "");
}

bool has_all_of_2_0(const Device& device) {
  constexpr const char* kNeeded[] = {"__opencl_c_pipes",
                                     "__opencl_c_device_enqueue",
                                     "__opencl_c_work_group_collective_functions",
                                     "__opencl_c_atomic_order_seq_cst",
                                     "__opencl_c_atomic_scope_all_devices",
                                     "__opencl_c_generic_address_space"};
  return std::ranges::all_of(kNeeded, [&](const char* name) { return device.has_language_feature(name); });
}

std::vector<cl_name_version> language_versions(const Device& device) {
  std::vector<cl_name_version> versions;
  for (const int version : {10, 11, 12, 20, 30, 31})
    if (version != 20 || has_all_of_2_0(device))
      versions.push_back(name_version("OpenCL C", CL_MAKE_VERSION(version / 10, version % 10, 0)));
  return versions;
}

std::vector<cl_name_version> language_features(const Device& device) {
  std::vector<cl_name_version> features;
  for (const std::string& name : device.properties().features.language)
    features.push_back(name_version(name, CL_MAKE_VERSION(3, 0, 0)));
  return features;
}

std::vector<cl_name_version> il_versions(const Device& device) {
  std::vector<cl_name_version> versions;
  for (int minor = 0; minor <= 6 && compiler_available() && device.has_extension("cl_khr_il_program"); ++minor)
    versions.push_back(name_version("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
  return versions;
}

std::string il_text(const Device& device) {
  std::string text;
  for (const cl_name_version& il : il_versions(device))
    text += format("{}SPIR-V_1.{}", text.empty() ? "" : " ", CL_VERSION_MINOR(il.version));
  return text;
}

std::vector<cl_name_version> extensions(const Device& device) {
  std::vector<cl_name_version> names = with_versions(device.properties().features.extensions);
  if (compiler_available()) return names;
  std::erase_if(names, [](const cl_name_version& entry) {
    const std::string_view name = entry.name;
    return name == "cl_khr_il_program" || name.starts_with("cl_khr_spirv") || name == "cl_ext_cxx_for_opencl";
  });
  // In the embedded profile, 64-bit integers are an extension.
  names.push_back(name_version("cles_khr_int64", CL_MAKE_VERSION(1, 0, 0)));
  return names;
}

cl_device_atomic_capabilities atomic_capabilities(const Device& device) {
  const auto with = [&](const char* feature, cl_bitfield bit) {
    return device.has_language_feature(feature) ? bit : 0;
  };
  return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
         with("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
         with("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
         with("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
         with("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

cl_bitfield float_atomic_capabilities(const Device& device, std::string_view type) {
  cl_bitfield bits = 0;
  for (const auto& [space, shift] : {std::pair{"global", 0}, {"local", 16}})
    for (const auto& [operation, bit] : {std::pair{"load_store", 1}, {"add", 2}, {"min_max", 4}})
      if (device.has_language_feature(format("__opencl_c_ext_{}_{}_atomic_{}", type, space, operation)))
        bits |= static_cast<cl_bitfield>(bit) << shift;
  return bits;
}

/// Queries that an extension adds. They are errors on a device without it.
void query_extension(const Device& device, cl_device_info name, InfoWriter& out) {
  const DeviceProperties& properties = device.properties();
  const auto needs = [&](const char* extension) {
    require(device.has_extension(extension), CL_INVALID_VALUE, "param_name {:#x} needs {}", name, extension);
  };
  const auto float_atomics = [&](const char* type) {
    needs("cl_ext_float_atomics");
    out.write<cl_bitfield>(float_atomic_capabilities(device, type));
  };
  switch (name) {
  case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: return float_atomics("fp32");
  case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: return float_atomics("fp64");
  case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: return float_atomics("fp16");
  case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
    needs("cl_ext_cxx_for_opencl");
    return out.write<cl_version>(CL_MAKE_VERSION(1, 0, 0));
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL: {
    const auto& sizes = properties.features.sub_group_sizes;
    return out.write_array<size_t>(std::vector<size_t>(sizes.begin(), sizes.end()));
  }
  case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
    needs("cl_khr_command_buffer");
    return out.write<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                  (device.has_language_feature("__opencl_c_device_enqueue")
                                       ? CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
                                       : 0));
  case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
    needs("cl_khr_command_buffer");
    return out.write<cl_command_queue_properties>(kHostQueueFlags);
  case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
    needs("cl_khr_command_buffer");
    return out.write<cl_command_queue_properties>(0);
  case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
    needs("cl_intel_unified_shared_memory");
    return out.write<cl_bitfield>(CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL |
                                  CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                  CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL);
  default:
    if (!properties.own_queries.contains(name)) refuse_query(name, "a device");
    return out.write_array<cl_uint>(properties.own_queries.at(name));
  }
}

void query_optional_feature(const Device& device, cl_device_info name, InfoWriter& out) {
  const DeviceProperties& properties = device.properties();
  const auto has = [&](const char* feature) { return device.has_language_feature(feature); };
  const bool pipes = has("__opencl_c_pipes");
  const bool enqueue = has("__opencl_c_device_enqueue");
  switch (name) {
  case CL_DEVICE_SVM_CAPABILITIES: return out.write<cl_device_svm_capabilities>(properties.svm);
  case CL_DEVICE_PIPE_SUPPORT: return out.write<cl_bool>(pipes);
  case CL_DEVICE_MAX_PIPE_ARGS: return out.write<cl_uint>(pipes ? 16 : 0);
  case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: return out.write<cl_uint>(pipes ? 1 : 0);
  case CL_DEVICE_PIPE_MAX_PACKET_SIZE: return out.write<cl_uint>(pipes ? kMaxPipePacket : 0);
  case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
    return out.write<cl_bitfield>(enqueue ? CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT : 0);
  case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    return out.write<cl_command_queue_properties>(enqueue ? kHostQueueFlags : 0);
  case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE: return out.write<cl_uint>(enqueue ? kPreferredDeviceQueue : 0);
  case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE: return out.write<cl_uint>(enqueue ? kMaxDeviceQueue : 0);
  case CL_DEVICE_MAX_ON_DEVICE_QUEUES: return out.write<cl_uint>(enqueue ? 16 : 0);
  case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return out.write<cl_uint>(enqueue ? 1 << 16 : 0);
  case CL_DEVICE_MAX_NUM_SUB_GROUPS:
    return out.write<cl_uint>(properties.max_group_size / properties.features.sub_group_sizes.front());
  case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    return out.write<cl_bool>(device.has_extension("cl_khr_subgroups"));
  case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return out.write<cl_bool>(CL_TRUE);
  case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    return out.write<cl_bool>(has("__opencl_c_work_group_collective_functions"));
  case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: return out.write<cl_bool>(has("__opencl_c_generic_address_space"));
  case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
  case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return out.write<size_t>(4 << 20);
  case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
    return out.write<cl_device_atomic_capabilities>(atomic_capabilities(device));
  case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
    return out.write<cl_device_atomic_capabilities>(atomic_capabilities(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                                    CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
  case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return out.write<cl_uint>(0);
  case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
    return out.write<cl_bitfield>(
        (has("__opencl_c_integer_dot_product_input_4x8bit") ? CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR : 0) |
        (has("__opencl_c_integer_dot_product_input_4x8bit_packed")
             ? CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR
             : 0));
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
    return out.write<cl_device_integer_dot_product_acceleration_properties_khr>({});
  default: return query_extension(device, name, out);
  }
}

void query_language(const Device& device, cl_device_info name, InfoWriter& out) {
  const DeviceProperties& properties = device.properties();
  const bool half = device.has_extension("cl_khr_fp16");
  const bool wide = device.has_extension("cl_khr_fp64");
  const auto ieee = [](bool flushes) { return flushes ? kIeee & ~CL_FP_DENORM : kIeee; };
  const auto native_width = [&](cl_uint bytes) { return std::clamp<cl_uint>(properties.vector_bytes / bytes, 1, 16); };
  switch (name) {
  case CL_DEVICE_COMPILER_AVAILABLE:
  case CL_DEVICE_LINKER_AVAILABLE: return out.write<cl_bool>(compiler_available());
  // Later versions are listed below. This older query promises all that the version it names requires.
  case CL_DEVICE_OPENCL_C_VERSION: return out.write_text(has_all_of_2_0(device) ? "OpenCL C 2.0 " : "OpenCL C 1.2 ");
  case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
    return out.write<cl_version>(has_all_of_2_0(device) ? CL_MAKE_VERSION(2, 0, 0) : CL_MAKE_VERSION(1, 2, 0));
  case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return out.write_array<cl_name_version>(language_versions(device));
  case CL_DEVICE_OPENCL_C_FEATURES: return out.write_array<cl_name_version>(language_features(device));
  case CL_DEVICE_EXTENSIONS: return out.write_text(join_names(extensions(device)));
  case CL_DEVICE_EXTENSIONS_WITH_VERSION: return out.write_array<cl_name_version>(extensions(device));
  case CL_DEVICE_IL_VERSION: return out.write_text(il_text(device));
  case CL_DEVICE_ILS_WITH_VERSION: return out.write_array<cl_name_version>(il_versions(device));
  case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: return out.write_array<const char*>(spirv_instruction_sets());
  case CL_DEVICE_SPIRV_EXTENSIONS: return out.write_array<const char*>(spirv_extensions(device));
  case CL_DEVICE_SPIRV_CAPABILITIES: return out.write_array<cl_uint>(spirv_capabilities(device));
  case CL_DEVICE_BUILT_IN_KERNELS: return out.write_text("");
  case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return out.write_array<cl_name_version>({});
  case CL_DEVICE_SINGLE_FP_CONFIG:
    return out.write<cl_device_fp_config>(ieee(properties.flushes_floats) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
  case CL_DEVICE_DOUBLE_FP_CONFIG: return out.write<cl_device_fp_config>(wide ? ieee(properties.flushes_doubles) : 0);
  case CL_DEVICE_HALF_FP_CONFIG:
    return out.write<cl_device_fp_config>(half ? CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA : 0);
  // Work-items fill the vector lanes, so a kernel is best written for scalars.
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: return out.write<cl_uint>(1);
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return out.write<cl_uint>(wide);
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: return out.write<cl_uint>(half);
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return out.write<cl_uint>(native_width(1));
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return out.write<cl_uint>(native_width(2));
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return out.write<cl_uint>(native_width(4));
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: return out.write<cl_uint>(native_width(8));
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return out.write<cl_uint>(wide ? native_width(8) : 0);
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return out.write<cl_uint>(half ? native_width(4) : 0);
  case CL_DEVICE_PRINTF_BUFFER_SIZE: return out.write<size_t>(properties.printf_buffer);
  default: return query_optional_feature(device, name, out);
  }
}

void query_limit(const Device& device, cl_device_info name, InfoWriter& out) {
  const DeviceProperties& properties = device.properties();
  const bool has_images = device.has_language_feature("__opencl_c_images");
  switch (name) {
  case CL_DEVICE_MAX_COMPUTE_UNITS: return out.write<cl_uint>(properties.compute_units);
  case CL_DEVICE_MAX_CLOCK_FREQUENCY: return out.write<cl_uint>(properties.clock_megahertz());
  case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return out.write<cl_uint>(3);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: return out.write_sizes(properties.max_group_sizes);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return out.write<size_t>(properties.max_group_size);
  case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return out.write<size_t>(properties.preferred_group_multiple);
  case CL_DEVICE_ADDRESS_BITS: return out.write<cl_uint>(properties.features.address_bits);
  case CL_DEVICE_MAX_PARAMETER_SIZE: return out.write<size_t>(2048);
  case CL_DEVICE_GLOBAL_MEM_SIZE: return out.write<cl_ulong>(properties.global_memory);
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return out.write<cl_ulong>(properties.max_allocation);
  case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return out.write<cl_uint>(protocol::kAlignment * 8);
  case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return out.write<cl_uint>(protocol::kAlignment);
  case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return out.write<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
  case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return out.write<cl_uint>(properties.cache_line);
  case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return out.write<cl_ulong>(properties.cache_bytes);
  case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return out.write<cl_ulong>(properties.max_constant_buffer);
  case CL_DEVICE_MAX_CONSTANT_ARGS: return out.write<cl_uint>(64);
  case CL_DEVICE_LOCAL_MEM_TYPE:
    return out.write<cl_device_local_mem_type>(properties.has_dedicated_local_memory ? CL_LOCAL : CL_GLOBAL);
  case CL_DEVICE_LOCAL_MEM_SIZE: return out.write<cl_ulong>(properties.local_memory);
  case CL_DEVICE_IMAGE_SUPPORT: return out.write<cl_bool>(has_images);
  case CL_DEVICE_MAX_READ_IMAGE_ARGS: return out.write<cl_uint>(has_images ? 128 : 0);
  case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
  case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: return out.write<cl_uint>(has_images ? 64 : 0);
  case CL_DEVICE_MAX_SAMPLERS: return out.write<cl_uint>(has_images ? 32 : 0);
  case CL_DEVICE_IMAGE2D_MAX_WIDTH:
  case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return out.write<size_t>(has_images ? kMaxImage2d : 0);
  case CL_DEVICE_IMAGE3D_MAX_WIDTH:
  case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
  case CL_DEVICE_IMAGE3D_MAX_DEPTH: return out.write<size_t>(has_images ? kMaxImage3d : 0);
  case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return out.write<size_t>(has_images ? kMaxImageBuffer : 0);
  case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return out.write<size_t>(has_images ? kMaxImageArray : 0);
  case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
  case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return out.write<cl_uint>(has_images ? kImagePitchAlignment : 0);
  default: return query_language(device, name, out);
  }
}

void query(const Device& device, cl_device_info name, InfoWriter out) {
  static constexpr cl_device_partition_property kSchemes[] = {CL_DEVICE_PARTITION_EQUALLY,
                                                              CL_DEVICE_PARTITION_BY_COUNTS};
  const DeviceProperties& properties = device.properties();
  const bool divisible = device.can_partition() && properties.compute_units > 1;
  switch (name) {
  case CL_DEVICE_TYPE: return out.write<cl_device_type>(properties.type);
  case CL_DEVICE_NAME: return out.write_text(properties.name);
  case CL_DEVICE_VENDOR: return out.write_text(properties.vendor);
  case CL_DEVICE_VENDOR_ID: return out.write<cl_uint>(properties.vendor_id);
  case CL_DEVICE_PLATFORM: return out.write<cl_platform_id>(wrap(&Platform::get()));
  case CL_DEVICE_PROFILE: return out.write_text(profile());
  case CL_DEVICE_VERSION: return out.write_text(kOpenClVersionText);
  case CL_DEVICE_NUMERIC_VERSION: return out.write<cl_version>(kOpenClVersion);
  case CL_DRIVER_VERSION: return out.write_text(driver_version());
  // The form that the spec demands, with the date of no submission.
  case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return out.write_text("v0000-01-01-00");
  case CL_DEVICE_UUID_KHR: return out.write_array<cl_uchar>(properties.uuid);
  case CL_DRIVER_UUID_KHR: return out.write<Hash>(hash_bytes("Heddle " + driver_version()));
  case CL_DEVICE_LUID_VALID_KHR: return out.write<cl_bool>(CL_FALSE);
  case CL_DEVICE_LUID_KHR: return out.write<std::array<cl_uchar, CL_LUID_SIZE_KHR>>({});
  case CL_DEVICE_NODE_MASK_KHR: return out.write<cl_uint>(0);
  case CL_DEVICE_AVAILABLE:
  case CL_DEVICE_ENDIAN_LITTLE:
  case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return out.write<cl_bool>(CL_TRUE);
  case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return out.write<cl_bool>(properties.error_correction);
  case CL_DEVICE_HOST_UNIFIED_MEMORY:
    return out.write<cl_bool>(properties.uses_host_memory || properties.shares_memory);
  case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return out.write<size_t>(1);
  case CL_DEVICE_EXECUTION_CAPABILITIES:
    return out.write<cl_device_exec_capabilities>(CL_EXEC_KERNEL |
                                                  (properties.runs_native_kernels ? CL_EXEC_NATIVE_KERNEL : 0));
  case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return out.write<cl_command_queue_properties>(kHostQueueFlags);
  case CL_DEVICE_PARENT_DEVICE: return out.write<cl_device_id>(wrap(device.parent()));
  case CL_DEVICE_REFERENCE_COUNT: return out.write<cl_uint>(device.parent() ? device.reference_count() : 1);
  case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return out.write<cl_uint>(divisible ? properties.compute_units : 0);
  case CL_DEVICE_PARTITION_PROPERTIES:
    return divisible ? out.write_array<cl_device_partition_property>(kSchemes)
                     : out.write<cl_device_partition_property>(0);
  case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return out.write<cl_device_affinity_domain>(0);
  case CL_DEVICE_PARTITION_TYPE: return out.write_array<cl_device_partition_property>(device.partition());
  default: return query_limit(device, name, out);
  }
}

}  // namespace

cl_int CL_API_CALL clGetDeviceInfo(cl_device_id handle, cl_device_info name, size_t size, void* value,
                                   size_t* size_ret) {
  return api_call(__func__, [&](Call& call) { query(call.unwrap<Device>(handle), name, {size, value, size_ret}); });
}
