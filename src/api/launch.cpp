#include <algorithm>

#include "api/kernel.h"
#include "api/memory.h"
#include "api/operations.h"
#include "runtime/base/diagnostics.h"
#include "runtime/programs/kernel.h"
#include "runtime/programs/verify.h"

using namespace heddle;
using namespace heddle::api;

namespace {

const Kernel::Instance& instance_for(const Kernel& kernel, const Queue& queue) {
  const Kernel::Instance* instance = kernel.instance_for(queue.device());
  require(instance, CL_INVALID_PROGRAM_EXECUTABLE, "kernel '{}' is not built for the queue's device",
          kernel.info().name);
  return *instance;
}

Range global_range(const RangeParameters& given) {
  require(given.work_dim >= 1 && given.work_dim <= 3, CL_INVALID_WORK_DIMENSION, "work_dim is {}, not 1, 2 or 3",
          given.work_dim);
  Range range;
  range.dimensions = given.work_dim;
  uint64_t items = 1;
  for (cl_uint axis = 0; axis < given.work_dim; ++axis) {
    range.global[axis] = given.global ? given.global[axis] : 0;
    range.offset[axis] = given.offset ? given.offset[axis] : 0;
    require(range.global[axis] <= SIZE_MAX - range.offset[axis], CL_INVALID_GLOBAL_OFFSET,
            "offset {} and size {} in dimension {} overflow size_t", range.offset[axis], range.global[axis], axis);
    items = multiply_sizes(items, range.global[axis]);
  }
  require(items <= INT64_MAX, CL_INVALID_GLOBAL_WORK_SIZE, "the range has more than 2^63 work-items");
  return range;
}

/// Leaves zeros if the choice is the device's.
void set_local_size(Range& range, const size_t* given, const Kernel::Instance& instance, const Device& device) {
  const protocol::KernelInfo& kernel = *instance.info;
  const auto& fixed = kernel.required_local_size;
  const Extent required{fixed[0], fixed[1], fixed[2]};
  if (!given && required[0] == 0 && kernel.required_sub_groups == 0) return;
  const uint64_t width = sub_group_size(instance);
  const Extent chosen = required[0] != 0 ? required : Extent{multiply_sizes(kernel.required_sub_groups, width), 1, 1};
  Extent& local = range.local = given ? Extent{1, 1, 1} : chosen;
  if (given) std::copy_n(given, range.dimensions, local.begin());
  require(required[0] == 0 || local == required, CL_INVALID_WORK_GROUP_SIZE,
          "the local size is {} x {} x {}, but kernel '{}' requires {} x {} x {}", local[0], local[1], local[2],
          kernel.name, required[0], required[1], required[2]);
  const uint64_t items = multiply_sizes(multiply_sizes(local[0], local[1]), local[2]);
  const uint64_t most = instance.executable->max_group_size(kernel);
  const Extent& widest = device.properties().max_group_sizes;
  // Both errors apply to a dimension that alone is larger than a whole group may be.
  for (size_t axis = 0; axis < 3; ++axis)
    require(local[axis] <= widest[axis], CL_INVALID_WORK_ITEM_SIZE, "local_work_size[{}] is {}, and the limit is {}",
            axis, local[axis], widest[axis]);
  require(items >= 1 && items <= most, CL_INVALID_WORK_GROUP_SIZE,
          "a group has {} work-items, and kernel '{}' takes from 1 to {}", items, kernel.name, most);
  require(kernel.required_sub_groups == 0 || (items - 1) / width + 1 == kernel.required_sub_groups,
          CL_INVALID_WORK_GROUP_SIZE, "a group has {} work-items, but kernel '{}' requires {} sub-groups of {}", items,
          kernel.name, kernel.required_sub_groups, width);
  require(!kernel.needs_uniform_groups || range.is_uniform(), CL_INVALID_WORK_GROUP_SIZE,
          "the local size {} x {} x {} does not divide the global size {} x {} x {}; uneven groups need -cl-std=CL2.0 "
          "or later, and no -cl-uniform-work-group-size",
          local[0], local[1], local[2], range.global[0], range.global[1], range.global[2]);
}

}  // namespace

Ref<const Operation> api::launch_kernel(Call& call, Queue& queue, cl_kernel handle, const RangeParameters& given,
                                        Purpose purpose) {
  const auto& kernel = call.unwrap_in_context<Kernel>(handle);
  const Kernel::Instance& instance = instance_for(kernel, queue);
  Range range = global_range(given);
  if (range.items() > 0) set_local_size(range, given.local, instance, queue.device());
  Ref<KernelLaunch> launch = kernel.capture(instance, queue.device(), range);
  if (range.items() == 0) return nullptr;
  if (purpose == Purpose::Record || diagnostics.verify)
    launch->prepare(queue.device());
  else
    launch->prepare_without_waiting(queue.device());
  return diagnostics.verify ? with_verification(launch, range) : Ref<const Operation>(std::move(launch));
}

cl_int CL_API_CALL clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                                          const size_t* offset, const size_t* global, const size_t* local,
                                          cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_NDRANGE_KERNEL,
                   launch_kernel(enqueue.call, enqueue.queue, kernel, {work_dim, offset, global, local}));
  });
}

cl_int CL_API_CALL clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint num_events,
                                 const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    const size_t one = 1;
    enqueue.submit(CL_COMMAND_TASK, launch_kernel(enqueue.call, enqueue.queue, kernel, {1, nullptr, &one, &one}));
  });
}

cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queue_handle, cl_kernel handle,
                                                        cl_uint work_dim, const size_t* offset, const size_t* global,
                                                        size_t* suggested) {
  return api_call(__func__, [&](Call& call) {
    const Queue& queue = unwrap_host_queue(call, queue_handle);
    const auto& kernel = call.unwrap_in_context<Kernel>(handle);
    const Kernel::Instance& instance = instance_for(kernel, queue);
    Range range = global_range({work_dim, offset, global, nullptr});
    require(range.items() > 0, CL_INVALID_GLOBAL_WORK_SIZE, "the global size is NULL or empty");
    require(suggested, CL_INVALID_VALUE, "suggested_local_work_size is NULL");
    kernel.check_arguments();
    set_local_size(range, nullptr, instance, queue.device());
    // The answer must be a size that the application may pass, whatever the device would then make of it.
    protocol::KernelInfo observant = *instance.info;
    observant.observes_groups = observant.cooperates = true;
    queue.device().shape_groups(observant, instance.executable->max_group_size(*instance.info), range);
    std::copy_n(range.local.begin(), work_dim, suggested);
  });
}

cl_int CL_API_CALL clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK* function)(void*), void* args,
                                         size_t args_size, cl_uint num_buffers, const cl_mem* buffers,
                                         const void** places, cl_uint num_events, const cl_event* wait_list,
                                         cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    require(function, CL_INVALID_VALUE, "user_func is NULL");
    require((args_size == 0) == !args, CL_INVALID_VALUE, "cb_args is {}, but args is {}NULL", args_size,
            args ? "not " : "");
    require((num_buffers == 0) == !buffers && (num_buffers == 0) == !places && (args || num_buffers == 0),
            CL_INVALID_VALUE, "num_mem_objects is {}, which does not agree with args, mem_list and args_mem_loc",
            num_buffers);
    require(enqueue.queue.device().properties().runs_native_kernels, CL_INVALID_OPERATION,
            "the device cannot run native kernels");
    std::vector<char> block(static_cast<char*>(args), static_cast<char*>(args) + args_size);
    std::vector<Ref<Memory>> used;
    for (cl_uint i = 0; i < num_buffers; ++i) {
      const uint64_t offset = reinterpret_cast<uint64_t>(places[i]) - reinterpret_cast<uint64_t>(args);
      require(add_sizes(offset, sizeof(void*)) <= args_size, CL_INVALID_VALUE, "args_mem_loc[{}] is not inside args",
              i);
      char* address = buffers[i] ? used.emplace_back(&unwrap_buffer(enqueue.call, buffers[i]))->host() : nullptr;
      std::memcpy(&block[offset], static_cast<const void*>(&address), sizeof address);
    }
    enqueue.submit(CL_COMMAND_NATIVE_KERNEL, make<HostOperation>([function, block, used]() mutable {
                     for (const Ref<Memory>& buffer : used) buffer->acquire_on_host(Access::Write);
                     function(block.empty() ? nullptr : block.data());
                   }));
  });
}
