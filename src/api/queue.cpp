#include "api/device_limits.h"
#include "api/enqueue.h"

using namespace heddle;
using namespace heddle::api;

namespace {

/// A program that never looks at events should still learn that a kernel failed.
void check_for_failure(Queue& queue) {
  const cl_int code = queue.take_failure();
  require(code == CL_SUCCESS, code, "an earlier command in the queue failed");
}

Ref<Queue> create_on_device(Context& context, Device& device, cl_command_queue_properties flags, uint64_t size) {
  require(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_INVALID_VALUE, "an on-device queue must be out of order");
  require(device.has_language_feature("__opencl_c_device_enqueue"), CL_INVALID_QUEUE_PROPERTIES,
          "{} has no on-device queues", device.properties().name);
  require(size <= kMaxDeviceQueue, CL_INVALID_VALUE, "CL_QUEUE_SIZE is {}, and the limit is {}", size, kMaxDeviceQueue);
  const bool is_default = flags & CL_QUEUE_ON_DEVICE_DEFAULT;
  if (is_default)
    if (Ref<Queue> existing = Queue::default_of(context, device);
        existing && existing->flags() & CL_QUEUE_ON_DEVICE_DEFAULT)
      return existing;
  Ref<Queue> queue = make<Queue>(context, device, flags);
  queue->on_device_size = size ? size : kPreferredDeviceQueue;
  if (is_default) queue->make_default();
  return queue;
}

Device& unwrap_device_of(Call& call, const Context& context, cl_device_id handle) {
  auto& device = call.unwrap<Device>(handle);
  require(context.contains(device), CL_INVALID_DEVICE, "the device is not in the context");
  return device;
}

void query(const Queue& queue, cl_command_queue_info name, InfoWriter out) {
  switch (name) {
  case CL_QUEUE_CONTEXT: return out.write<cl_context>(wrap(&queue.context()));
  case CL_QUEUE_DEVICE: return out.write<cl_device_id>(wrap(&queue.device()));
  case CL_QUEUE_REFERENCE_COUNT: return out.write<cl_uint>(queue.reference_count());
  case CL_QUEUE_PROPERTIES: return out.write<cl_command_queue_properties>(queue.flags());
  case CL_QUEUE_PROPERTIES_ARRAY: return out.write_array<cl_queue_properties>(queue.properties);
  case CL_QUEUE_DEVICE_DEFAULT:
    return out.write<cl_command_queue>(wrap(Queue::default_of(queue.context(), queue.device()).get()));
  case CL_QUEUE_SIZE:
    require(queue.is_on_device(), CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size");
    return out.write<cl_uint>(queue.on_device_size);
  default: refuse_query(name, "a command queue");
  }
}

}  // namespace

Queue& api::unwrap_host_queue(Call& call, cl_command_queue handle) {
  auto& queue = call.unwrap<Queue>(handle);
  require(!queue.is_on_device(), CL_INVALID_COMMAND_QUEUE, "the host cannot use an on-device queue");
  return queue;
}

Enqueue::Enqueue(Call& call, const EnqueueParameters& parameters)
    : call(call), queue(unwrap_host_queue(call, parameters.queue)), event_(parameters.event) {
  require((parameters.num_events == 0) == !parameters.wait_list, CL_INVALID_EVENT_WAIT_LIST,
          "num_events_in_wait_list is {}, but event_wait_list is {}NULL", parameters.num_events,
          parameters.wait_list ? "not " : "");
  for (cl_event handle : std::span(parameters.wait_list, parameters.num_events)) {
    auto& event = call.unwrap_in_context<Event>(handle, CL_INVALID_EVENT_WAIT_LIST);
    require(event.command_type() != CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR || parameters.gl_fences == GlFences::Allowed,
            CL_INVALID_EVENT, "of all commands, only clEnqueueAcquireGLObjects can wait for an OpenGL fence");
    wait_list_.push_back(&event);
  }
}

Ref<Command> Enqueue::submit(cl_command_type type, Ref<const Operation> operation, bool blocking) {
  if (Event* prerequisite = operation ? operation->prerequisite() : nullptr) wait_list_.push_back(prerequisite);
  Ref<Command> command =
      queue.enqueue(type, std::move(operation), {wait_list_.data(), wait_list_.size()}, blocking, event_ != nullptr);
  if (blocking) {
    const cl_int failure = queue.take_failure();
    require(command->status() == CL_COMPLETE, command->status(), "the command, or an event that it waited for, failed");
    require(failure == CL_SUCCESS, failure, "an earlier command in the queue failed");
  }
  if (event_) *event_ = hand_over(command);
  return command;
}

cl_command_queue CL_API_CALL clCreateCommandQueue(cl_context context_handle, cl_device_id device_handle,
                                                  cl_command_queue_properties flags, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(context_handle);
    Device& device = unwrap_device_of(call, context, device_handle);
    require(!(flags & ~kHostQueueFlags), CL_INVALID_VALUE, "properties {:#x} has unknown bits", flags);
    return hand_over(make<Queue>(context, device, flags));
  });
}

cl_command_queue CL_API_CALL clCreateCommandQueueWithProperties(cl_context context_handle, cl_device_id device_handle,
                                                                const cl_queue_properties* list, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(context_handle);
    Device& device = unwrap_device_of(call, context, device_handle);
    std::vector<cl_queue_properties> properties = copy_properties(list, CL_INVALID_VALUE);
    cl_command_queue_properties flags = 0;
    uint64_t size = 0;
    for (size_t i = 0; i + 1 < properties.size(); i += 2) {
      require(properties[i] == CL_QUEUE_PROPERTIES || properties[i] == CL_QUEUE_SIZE, CL_INVALID_VALUE,
              "property {:#x} is not supported", properties[i]);
      (properties[i] == CL_QUEUE_SIZE ? size : flags) = properties[i + 1];
    }
    require(!(flags & ~(kHostQueueFlags | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)), CL_INVALID_VALUE,
            "CL_QUEUE_PROPERTIES {:#x} has unknown bits", flags);
    const bool on_device = flags & CL_QUEUE_ON_DEVICE;
    require(on_device || (size == 0 && !(flags & CL_QUEUE_ON_DEVICE_DEFAULT)), CL_INVALID_VALUE,
            "CL_QUEUE_SIZE and CL_QUEUE_ON_DEVICE_DEFAULT need CL_QUEUE_ON_DEVICE");
    const Ref<Queue> queue =
        on_device ? create_on_device(context, device, flags, size) : make<Queue>(context, device, flags);
    if (queue->properties.empty()) queue->properties = std::move(properties);
    return hand_over(queue);
  });
}

cl_int CL_API_CALL clSetDefaultDeviceCommandQueue(cl_context context_handle, cl_device_id device_handle,
                                                  cl_command_queue queue_handle) {
  return api_call(__func__, [&](Call& call) {
    auto& context = call.unwrap<Context>(context_handle);
    const Device& device = unwrap_device_of(call, context, device_handle);
    require(device.has_language_feature("__opencl_c_device_enqueue"), CL_INVALID_OPERATION,
            "{} has no on-device queues", device.properties().name);
    auto& queue = call.unwrap<Queue>(queue_handle);
    require(queue.is_on_device() && &queue.device() == &device && &queue.context() == &context,
            CL_INVALID_COMMAND_QUEUE, "the queue is not an on-device queue of this device and context");
    queue.make_default();
  });
}

cl_int CL_API_CALL clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties flags, cl_bool enable,
                                             cl_command_queue_properties* old_flags) {
  return api_call(__func__, [&](Call& call) {
    Queue& queue = unwrap_host_queue(call, handle);
    require(!(flags & ~kHostQueueFlags), CL_INVALID_VALUE, "properties {:#x} has unknown bits", flags);
    if (old_flags) *old_flags = queue.flags();
    queue.set_flags(enable ? queue.flags() | flags : queue.flags() & ~flags);
  });
}

cl_int CL_API_CALL clRetainCommandQueue(cl_command_queue handle) {
  return api_call(__func__, [&](Call& call) { call.retain<Queue>(handle); });
}

cl_int CL_API_CALL clReleaseCommandQueue(cl_command_queue handle) {
  return api_call(__func__, [&](Call& call) { call.release<Queue>(handle); });
}

cl_int CL_API_CALL clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t size, void* value,
                                         size_t* size_ret) {
  return api_call(__func__, [&](Call& call) { query(call.unwrap<Queue>(handle), name, {size, value, size_ret}); });
}

cl_int CL_API_CALL clFlush(cl_command_queue handle) {
  return api_call(__func__, [&](Call& call) { unwrap_host_queue(call, handle); });
}

cl_int CL_API_CALL clFinish(cl_command_queue handle) {
  return api_call(__func__, [&](Call& call) {
    Queue& queue = unwrap_host_queue(call, handle);
    queue.finish();
    check_for_failure(queue);
  });
}

cl_int CL_API_CALL clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint num_events, const cl_event* wait_list,
                                               cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event},
                     [](Enqueue& enqueue) { enqueue.submit(CL_COMMAND_MARKER, nullptr); });
}

cl_int CL_API_CALL clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint num_events, const cl_event* wait_list,
                                                cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event},
                     [](Enqueue& enqueue) { enqueue.submit(CL_COMMAND_BARRIER, nullptr); });
}

cl_int CL_API_CALL clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  return api_enqueue(__func__, {queue, 0, nullptr, event}, [&](Enqueue& enqueue) {
    require(event, CL_INVALID_VALUE, "event is NULL");
    enqueue.submit(CL_COMMAND_MARKER, nullptr);
  });
}

cl_int CL_API_CALL clEnqueueBarrier(cl_command_queue queue) {
  return api_enqueue(__func__, {queue, 0, nullptr, nullptr},
                     [](Enqueue& enqueue) { enqueue.submit(CL_COMMAND_BARRIER, nullptr); });
}

cl_int CL_API_CALL clEnqueueWaitForEvents(cl_command_queue queue, cl_uint num_events, const cl_event* events) {
  return api_call(__func__, [&](Call& call) {
    unwrap_host_queue(call, queue);
    require(events && num_events > 0, CL_INVALID_VALUE, "no event is given");
    for (cl_event handle : std::span(events, num_events)) call.unwrap<Event>(handle);
    Enqueue(call, {queue, num_events, events, nullptr}).submit(CL_COMMAND_BARRIER, nullptr);
  });
}
