// cl_intel_unified_shared_memory. Host, device and shared allocations are all shared virtual memory.
#include <algorithm>
#include <bit>

#include "api/extensions.h"
#include "api/memory.h"
#include "api/operations.h"

namespace heddle::api {
namespace {

cl_mem_alloc_flags_intel allocation_flags(const cl_mem_properties_intel* list,
                                          cl_unified_shared_memory_type_intel type) {
  constexpr cl_mem_alloc_flags_intel kPlacement =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  const std::vector<cl_mem_properties_intel> properties = copy_properties(list, CL_INVALID_PROPERTY);
  cl_mem_alloc_flags_intel flags = 0;
  for (size_t i = 0; i + 1 < properties.size(); i += 2) {
    require(properties[i] == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "property {:#x} is not supported",
            properties[i]);
    flags = properties[i + 1];
  }
  const cl_mem_alloc_flags_intel allowed =
      CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (type == CL_MEM_TYPE_SHARED_INTEL ? kPlacement : 0);
  require(!(flags & ~allowed) && (flags & kPlacement) != kPlacement, CL_INVALID_PROPERTY,
          "allocation flags {:#x} are not valid", flags);
  return flags;
}

void* allocate(Call& call, cl_context handle, cl_device_id device_handle, cl_unified_shared_memory_type_intel type,
               const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  auto& context = call.unwrap<Context>(handle);
  Device* device = device_handle || type == CL_MEM_TYPE_DEVICE_INTEL ? &call.unwrap<Device>(device_handle) : nullptr;
  require(!device || context.contains(*device), CL_INVALID_DEVICE, "the device is not in the context");
  const auto capable = [](const Ref<Device>& each) { return each->has_extension("cl_intel_unified_shared_memory"); };
  require(device ? capable(device) : std::ranges::any_of(context.devices(), capable), CL_INVALID_OPERATION,
          "the device has no unified shared memory");
  require(std::popcount(alignment) <= 1, CL_INVALID_VALUE, "alignment {} is not a power of two", alignment);
  const cl_mem_alloc_flags_intel flags = allocation_flags(properties, type);
  require(size > 0 && size <= context.max_allocation(), CL_INVALID_BUFFER_SIZE, "size is {}, not from 1 to {}", size,
          context.max_allocation());
  void* memory = context.allocate_shared({nullptr, size, type, flags, device}, alignment);
  require(memory, CL_OUT_OF_RESOURCES, "there is no room for {} bytes", size);
  return memory;
}

void release(Context& context, void* pointer) {
  require(!pointer || context.free_shared(pointer), CL_INVALID_VALUE, "ptr is not an allocation of this context");
}

void query(const SharedAllocation& allocation, cl_mem_info_intel name, InfoWriter out) {
  switch (name) {
  case CL_MEM_ALLOC_TYPE_INTEL: return out.write<cl_unified_shared_memory_type_intel>(allocation.type);
  case CL_MEM_ALLOC_BASE_PTR_INTEL: return out.write<void*>(allocation.base);
  case CL_MEM_ALLOC_SIZE_INTEL: return out.write<size_t>(allocation.size);
  case CL_MEM_ALLOC_DEVICE_INTEL: return out.write<cl_device_id>(wrap(allocation.device.get()));
  case CL_MEM_ALLOC_FLAGS_INTEL: return out.write<cl_mem_alloc_flags_intel>(allocation.flags);
  default: refuse_query(name, "an allocation");
  }
}

void* CL_API_CALL host_alloc(cl_context context, const cl_mem_properties_intel* properties, size_t size,
                             cl_uint alignment, cl_int* errcode_ret) {
  return api_create("clHostMemAllocINTEL", errcode_ret, [&](Call& call) {
    return allocate(call, context, nullptr, CL_MEM_TYPE_HOST_INTEL, properties, size, alignment);
  });
}

void* CL_API_CALL device_alloc(cl_context context, cl_device_id device, const cl_mem_properties_intel* properties,
                               size_t size, cl_uint alignment, cl_int* errcode_ret) {
  return api_create("clDeviceMemAllocINTEL", errcode_ret, [&](Call& call) {
    return allocate(call, context, device, CL_MEM_TYPE_DEVICE_INTEL, properties, size, alignment);
  });
}

void* CL_API_CALL shared_alloc(cl_context context, cl_device_id device, const cl_mem_properties_intel* properties,
                               size_t size, cl_uint alignment, cl_int* errcode_ret) {
  return api_create("clSharedMemAllocINTEL", errcode_ret, [&](Call& call) {
    return allocate(call, context, device, CL_MEM_TYPE_SHARED_INTEL, properties, size, alignment);
  });
}

cl_int CL_API_CALL free_now(cl_context context, void* pointer) {
  return api_call("clMemFreeINTEL", [&](Call& call) { release(call.unwrap<Context>(context), pointer); });
}

cl_int CL_API_CALL free_when_idle(cl_context handle, void* pointer) {
  return api_call("clMemBlockingFreeINTEL", [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    if (pointer) Queue::finish_all(context);
    release(context, pointer);
  });
}

cl_int CL_API_CALL get_info(cl_context context, const void* pointer, cl_mem_info_intel name, size_t size, void* value,
                            size_t* size_ret) {
  return api_call("clGetMemAllocInfoINTEL", [&](Call& call) {
    const std::optional<SharedAllocation> found = call.unwrap<Context>(context).find_shared(pointer);
    query(found && found->type != CL_MEM_TYPE_UNKNOWN_INTEL ? *found : SharedAllocation(), name,
          {size, value, size_ret});
  });
}

cl_int CL_API_CALL enqueue_fill(cl_command_queue queue, void* target, const void* pattern, size_t pattern_size,
                                size_t size, cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue("clEnqueueMemFillINTEL", {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_MEMFILL_INTEL, fill_shared(target, pattern, pattern_size, size));
  });
}

cl_int CL_API_CALL enqueue_memset(cl_command_queue queue, void* target, cl_int value, size_t size, cl_uint num_events,
                                  const cl_event* wait_list, cl_event* event) {
  const auto byte = static_cast<cl_uchar>(value);
  return enqueue_fill(queue, target, &byte, 1, size, num_events, wait_list, event);
}

cl_int CL_API_CALL enqueue_copy(cl_command_queue queue, cl_bool blocking, void* target, const void* source, size_t size,
                                cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue("clEnqueueMemcpyINTEL", {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_MEMCPY_INTEL, copy_shared(target, source, size), blocking);
  });
}

cl_int CL_API_CALL enqueue_migrate(cl_command_queue queue, const void* pointer, size_t /*size*/,
                                   cl_mem_migration_flags flags, cl_uint num_events, const cl_event* wait_list,
                                   cl_event* event) {
  return api_enqueue("clEnqueueMigrateMemINTEL", {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    require(pointer, CL_INVALID_VALUE, "ptr is NULL");
    check_migration_flags(flags);
    enqueue.submit(CL_COMMAND_MIGRATEMEM_INTEL, nullptr);
  });
}

cl_int CL_API_CALL enqueue_advice(cl_command_queue queue, const void* pointer, size_t /*size*/,
                                  cl_mem_advice_intel advice, cl_uint num_events, const cl_event* wait_list,
                                  cl_event* event) {
  return api_enqueue("clEnqueueMemAdviseINTEL", {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    require(pointer, CL_INVALID_VALUE, "ptr is NULL");
    require(advice == 0, CL_INVALID_VALUE, "advice {:#x} is not supported", advice);
    enqueue.submit(CL_COMMAND_MEMADVISE_INTEL, nullptr);
  });
}

}  // namespace

std::span<const ExtensionFunction> unified_memory_functions() {
  static const ExtensionFunction functions[] = {
      extension_function("clHostMemAllocINTEL", host_alloc),
      extension_function("clDeviceMemAllocINTEL", device_alloc),
      extension_function("clSharedMemAllocINTEL", shared_alloc),
      extension_function("clMemFreeINTEL", free_now),
      extension_function("clMemBlockingFreeINTEL", free_when_idle),
      extension_function("clGetMemAllocInfoINTEL", get_info),
      extension_function("clSetKernelArgMemPointerINTEL", clSetKernelArgSVMPointer),
      extension_function("clEnqueueMemFillINTEL", enqueue_fill),
      extension_function("clEnqueueMemsetINTEL", enqueue_memset),
      extension_function("clEnqueueMemcpyINTEL", enqueue_copy),
      extension_function("clEnqueueMigrateMemINTEL", enqueue_migrate),
      extension_function("clEnqueueMemAdviseINTEL", enqueue_advice)};
  return functions;
}

}  // namespace heddle::api
