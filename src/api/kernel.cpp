#include "api/kernel.h"

#include <algorithm>

#include "api/call.h"
#include "runtime/memory/image.h"

using namespace heddle;
using namespace heddle::api;
using protocol::ArgumentInfo;
using protocol::ArgumentKind;

namespace {

std::vector<Ref<Executable>> built_executables(const Program& program) {
  std::vector<Ref<Executable>> built = program.runnable();
  require(!built.empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
  return built;
}

size_t argument_count(const protocol::KernelInfo& info) {
  return std::ranges::count(info.arguments, false, &ArgumentInfo::is_member);
}

const ArgumentInfo& argument_at(const Kernel& kernel, cl_uint index) {
  const protocol::KernelInfo& info = kernel.info();
  if (index >= info.arguments.size() || info.arguments[index].is_member)
    throw Error(CL_INVALID_ARG_INDEX, "arg_index is {}, but kernel '{}' has {} arguments", index, info.name,
                argument_count(info));
  return info.arguments[index];
}

/// Callers pass handles from byte arrays, which need not be aligned.
template <class Handle>
Handle handle_at(const void* value) {
  Handle handle = nullptr;
  if (value) std::memcpy(static_cast<void*>(&handle), value, sizeof(void*));
  return handle;
}

void check_size_limit(const ArgumentInfo& argument, cl_uint index, uint64_t bytes) {
  require(argument.most_bytes == 0 || bytes <= argument.most_bytes, CL_MAX_SIZE_RESTRICTION_EXCEEDED,
          "argument {} ('{}') is given {} bytes, and its MaxByteOffset is {}", index, argument.name, bytes,
          argument.most_bytes);
}

void set_memory(Call& call, Kernel& kernel, cl_uint index, cl_mem handle) {
  const ArgumentInfo& argument = kernel.info().arguments[index];
  if (!handle && argument.kind == ArgumentKind::Buffer) return kernel.set_pointer(index, nullptr);
  auto& memory = call.unwrap_in_context<Memory>(handle);
  cl_mem_object_type wanted = argument.kind == ArgumentKind::Pipe ? CL_MEM_OBJECT_PIPE : CL_MEM_OBJECT_BUFFER;
  if (argument.kind == ArgumentKind::Image) wanted = argument.image_type;
  require(memory.type() == wanted, CL_INVALID_MEM_OBJECT,
          "argument {} ('{}') is of type {}, but the memory object's type is {:#x}", index, argument.name,
          argument.type_name, memory.type());
  if (argument.kind == ArgumentKind::Image) {
    const bool forbidden =
        (argument.access_qualifier == CL_KERNEL_ARG_ACCESS_READ_ONLY && memory.flags() & CL_MEM_WRITE_ONLY) ||
        (argument.access_qualifier == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && memory.flags() & CL_MEM_READ_ONLY);
    require(!forbidden, CL_INVALID_ARG_VALUE, "the image's flags forbid the access that argument {} ('{}') declares",
            index, argument.name);
  }
  check_size_limit(argument, index, memory.size());
  kernel.set_object(index, memory);
}

void set_value(Kernel& kernel, cl_uint index, const char* value) {
  kernel.set_bytes(index, value);
  const std::vector<ArgumentInfo>& arguments = kernel.info().arguments;
  for (size_t i = arguments.size(); i-- > 0 && arguments[i].is_member;) {
    if (arguments[i].whole != index) continue;
    const char* member = value + arguments[i].member_offset;
    if (arguments[i].kind == ArgumentKind::Buffer)
      kernel.set_pointer(i, handle_at<const void*>(member));
    else
      kernel.set_bytes(i, member);
  }
}

void set_argument(Call& call, Kernel& kernel, cl_uint index, size_t size, const void* value) {
  const ArgumentInfo& argument = argument_at(kernel, index);
  if (argument.kind == ArgumentKind::Local) {
    require(!value, CL_INVALID_ARG_VALUE, "argument {} ('{}') is local, so arg_value must be NULL", index,
            argument.name);
    check_size_limit(argument, index, size);
    return kernel.set_local(index, size);
  }
  const size_t wanted = argument.kind == ArgumentKind::Value ? argument.size : sizeof(void*);
  require(size == wanted, CL_INVALID_ARG_SIZE, "arg_size is {}, but argument {} ('{}', a {}) takes {} bytes", size,
          index, argument.name, argument.type_name, wanted);
  switch (argument.kind) {
  case ArgumentKind::Value:
    require(value, CL_INVALID_ARG_VALUE, "arg_value is NULL for argument {} ('{}')", index, argument.name);
    return set_value(kernel, index, static_cast<const char*>(value));
  case ArgumentKind::Sampler: {
    const uint32_t bits = call.unwrap_in_context<Sampler>(handle_at<cl_sampler>(value)).bits();
    return kernel.set_bytes(index, &bits);
  }
  case ArgumentKind::Queue: {
    auto& queue = call.unwrap_in_context<Queue>(handle_at<cl_command_queue>(value), CL_INVALID_DEVICE_QUEUE);
    require(queue.is_on_device(), CL_INVALID_DEVICE_QUEUE, "argument {} ('{}') needs an on-device queue", index,
            argument.name);
    return kernel.set_object(index, queue);
  }
  default: return set_memory(call, kernel, index, handle_at<cl_mem>(value));
  }
}

void query(const Kernel& kernel, cl_kernel_info name, InfoWriter out) {
  const Program::Origin origin = kernel.program().origin();
  const bool from_source = origin == Program::Origin::Source || origin == Program::Origin::Link;
  switch (name) {
  case CL_KERNEL_FUNCTION_NAME: return out.write_text(kernel.info().name);
  case CL_KERNEL_NUM_ARGS: return out.write<cl_uint>(argument_count(kernel.info()));
  case CL_KERNEL_REFERENCE_COUNT: return out.write<cl_uint>(kernel.reference_count());
  case CL_KERNEL_CONTEXT: return out.write<cl_context>(wrap(&kernel.context()));
  case CL_KERNEL_PROGRAM: return out.write<cl_program>(wrap(&kernel.program()));
  case CL_KERNEL_ATTRIBUTES: return out.write_text(from_source ? kernel.info().attributes : "");
  default: refuse_query(name, "a kernel");
  }
}

void query(const ArgumentInfo& argument, cl_kernel_arg_info name, InfoWriter out) {
  switch (name) {
  case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return out.write<cl_kernel_arg_address_qualifier>(argument.address_qualifier);
  case CL_KERNEL_ARG_ACCESS_QUALIFIER: return out.write<cl_kernel_arg_access_qualifier>(argument.access_qualifier);
  case CL_KERNEL_ARG_TYPE_NAME: return out.write_text(argument.type_name);
  case CL_KERNEL_ARG_TYPE_QUALIFIER: return out.write<cl_kernel_arg_type_qualifier>(argument.type_qualifier);
  case CL_KERNEL_ARG_NAME: return out.write_text(argument.name);
  default: refuse_query(name, "a kernel argument");
  }
}

const Kernel::Instance& instance_on(Call& call, const Kernel& kernel, cl_device_id handle) {
  if (!handle) {
    require(kernel.instances().size() == 1, CL_INVALID_DEVICE, "device is NULL, but the kernel has several");
    return kernel.instances().front();
  }
  const Kernel::Instance* instance = kernel.instance_for(call.unwrap<Device>(handle));
  require(instance, CL_INVALID_DEVICE, "the kernel is not built for the device");
  return *instance;
}

Extent required_size(const protocol::KernelInfo& info) {
  return {info.required_local_size[0], info.required_local_size[1], info.required_local_size[2]};
}

void query_group(const Kernel& kernel, const Kernel::Instance& instance, cl_kernel_work_group_info name,
                 InfoWriter out) {
  const protocol::KernelInfo& info = *instance.info;
  switch (name) {
  case CL_KERNEL_WORK_GROUP_SIZE: return out.write<size_t>(instance.executable->max_group_size(info));
  case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return out.write_sizes(required_size(info));
  case CL_KERNEL_LOCAL_MEM_SIZE: return out.write<cl_ulong>(kernel.local_bytes(instance));
  case CL_KERNEL_PRIVATE_MEM_SIZE: return out.write<cl_ulong>(info.private_bytes);
  case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    return out.write<size_t>(instance.executable->device().properties().preferred_group_multiple);
  // Zero would promise that no register is spilled, and the code is not made until a launch.
  case CL_KERNEL_SPILL_MEM_SIZE_INTEL: return out.write<cl_ulong>(std::max<uint64_t>(info.private_bytes, 1));
  default: refuse_query(name, "a kernel's work-groups");
  }
}

uint64_t items_in(std::span<const std::byte> input) {
  require(input.data() && !input.empty() && input.size() % sizeof(size_t) == 0 && input.size() <= sizeof(Extent),
          CL_INVALID_VALUE, "input_value is not a local size of 1 to 3 dimensions");
  Extent local{1, 1, 1};
  std::memcpy(local.data(), input.data(), input.size());
  return local[0] * local[1] * local[2];
}

/// `room` is param_value_size, which says how many dimensions are wanted.
void write_size_for_count(const Kernel::Instance& instance, std::span<const std::byte> input, size_t room,
                          InfoWriter& out) {
  require(input.data() && input.size() == sizeof(size_t), CL_INVALID_VALUE, "input_value is not one size_t");
  const DeviceProperties& device = instance.executable->device().properties();
  const uint64_t count = items_in(input), width = sub_group_size(instance);
  const uint64_t most = std::min(instance.executable->max_group_size(*instance.info), device.max_group_sizes[0]);
  const size_t dimensions = room == 0 ? 3 : std::clamp<size_t>(room / sizeof(size_t), 1, 3);
  Extent local{count * width, 1, 1};
  bool possible = count > 0 && count <= most / width;
  if (instance.info->required_local_size[0]) {
    local = required_size(*instance.info);
    possible = (local[0] * local[1] * local[2] - 1) / width + 1 == count &&
               std::all_of(local.begin() + dimensions, local.end(), [](uint64_t size) { return size == 1; });
  }
  if (const uint64_t required = instance.info->required_sub_groups) possible &= count == required;
  if (!possible) local = {};
  out.write_sizes({local.data(), dimensions});
}

}  // namespace

cl_kernel CL_API_CALL clCreateKernel(cl_program handle, const char* name, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& program = call.unwrap<Program>(handle);
    require(name, CL_INVALID_VALUE, "kernel_name is NULL");
    return hand_over(make<Kernel>(program, built_executables(program), name));
  });
}

cl_int CL_API_CALL clCreateKernelsInProgram(cl_program handle, cl_uint num_kernels, cl_kernel* out,
                                            cl_uint* num_kernels_ret) {
  return api_call(__func__, [&](Call& call) {
    auto& program = call.unwrap<Program>(handle);
    const std::vector<Ref<Executable>> built = built_executables(program);
    std::vector<Ref<Kernel>> kernels;
    for (const std::string& name : built.front()->kernel_names())
      if (Kernel::agree_on(built, name)) kernels.push_back(make<Kernel>(program, built, name));
    require(!out || num_kernels >= kernels.size(), CL_INVALID_VALUE, "num_kernels is {}, but the program has {}",
            num_kernels, kernels.size());
    if (out) std::ranges::transform(kernels, out, hand_over<Kernel>);
    if (num_kernels_ret) *num_kernels_ret = kernels.size();
  });
}

cl_kernel CL_API_CALL clCloneKernel(cl_kernel handle, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) { return hand_over(call.unwrap<Kernel>(handle).clone()); });
}

cl_int CL_API_CALL clRetainKernel(cl_kernel handle) {
  return api_call(__func__, [&](Call& call) { call.retain<Kernel>(handle); });
}

cl_int CL_API_CALL clReleaseKernel(cl_kernel handle) {
  return api_call(__func__, [&](Call& call) { call.release<Kernel>(handle); });
}

cl_int CL_API_CALL clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  return api_call(__func__, [&](Call& call) { set_argument(call, call.unwrap<Kernel>(handle), index, size, value); });
}

cl_int CL_API_CALL clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  return api_call(__func__, [&](Call& call) {
    auto& kernel = call.unwrap<Kernel>(handle);
    require(kernel.context().has_svm(), CL_INVALID_OPERATION, "no device in the context has SVM");
    const ArgumentInfo& argument = argument_at(kernel, index);
    require(argument.kind == ArgumentKind::Buffer, CL_INVALID_ARG_VALUE,
            "argument {} ('{}') is not a global or constant pointer", index, argument.name);
    kernel.set_pointer(index, pointer);
  });
}

// Every allocation is within every kernel's reach, so there is nothing to record.
cl_int CL_API_CALL clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  return api_call(__func__, [&](Call& call) {
    const auto& kernel = call.unwrap<Kernel>(handle);
    require(kernel.context().has_svm(), CL_INVALID_OPERATION, "no device in the context has SVM");
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      return require(size % sizeof(void*) == 0 && (value || size == 0), CL_INVALID_VALUE,
                     "param_value is not a list of pointers");
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
      require(value && size == sizeof(cl_bool), CL_INVALID_VALUE, "param_value is not a cl_bool");
      return require(!*static_cast<const cl_bool*>(value) || kernel.context().has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
                     CL_INVALID_OPERATION, "no device in the context has fine-grain system SVM");
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
      return require(value && size == sizeof(cl_bool), CL_INVALID_VALUE, "param_value is not a cl_bool");
    default: throw Error(CL_INVALID_VALUE, "param_name {:#x} is not valid", name);
    }
  });
}

cl_int CL_API_CALL clGetKernelInfo(cl_kernel handle, cl_kernel_info name, size_t size, void* value, size_t* size_ret) {
  return api_call(__func__, [&](Call& call) { query(call.unwrap<Kernel>(handle), name, {size, value, size_ret}); });
}

cl_int CL_API_CALL clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t size,
                                      void* value, size_t* size_ret) {
  return api_call(__func__, [&](Call& call) {
    const auto& kernel = call.unwrap<Kernel>(handle);
    const ArgumentInfo& argument = argument_at(kernel, index);
    require(kernel.info().has_argument_names, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the SPIR-V module does not describe its arguments");
    // API spec, "Kernel Object Queries". A binary or a link does not show how its parts were compiled.
    const Program& program = kernel.program();
    const std::string options = program.build_for(kernel.instances().front().executable->device()).options;
    require(program.origin() != Program::Origin::Source || options.find("-cl-kernel-arg-info") != std::string::npos,
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
    query(argument, name, {size, value, size_ret});
  });
}

cl_int CL_API_CALL clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name,
                                            size_t size, void* value, size_t* size_ret) {
  return api_call(__func__, [&](Call& call) {
    const auto& kernel = call.unwrap<Kernel>(handle);
    query_group(kernel, instance_on(call, kernel, device), name, {size, value, size_ret});
  });
}

cl_int CL_API_CALL clGetKernelSubGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name,
                                           size_t input_size, const void* input_value, size_t size, void* value,
                                           size_t* size_ret) {
  return api_call(__func__, [&](Call& call) {
    const Kernel::Instance& instance = instance_on(call, call.unwrap<Kernel>(handle), device);
    const uint64_t width = sub_group_size(instance);
    const auto sub_groups = [&](uint64_t items) { return (items + width - 1) / width; };
    const std::span input(static_cast<const std::byte*>(input_value), input_value ? input_size : 0);
    InfoWriter out(size, value, size_ret);
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: items_in(input); return out.write<size_t>(width);
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: return out.write<size_t>(sub_groups(items_in(input)));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: return write_size_for_count(instance, input, size, out);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return out.write<size_t>(sub_groups(instance.executable->max_group_size(*instance.info)));
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return out.write<size_t>(instance.info->required_sub_groups);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: return out.write<size_t>(instance.info->required_sub_group_size);
    default: refuse_query(name, "a kernel's sub-groups");
    }
  });
}
