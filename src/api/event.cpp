#include "api/call.h"
#include "runtime/commands/queue.h"
#include "runtime/gl/share_group.h"

using namespace heddle;
using namespace heddle::api;

namespace {

Queue* queue_of(const Event& event) {
  return event.is_user_event() ? nullptr : &static_cast<const Command&>(event).queue();
}

/// A thread that polls, or asks to be called back, is not going to run the command itself.
void do_not_leave_waiting(const Event& event) {
  if (event.status() > CL_RUNNING && !event.is_user_event()) ThreadPool::get().hurry();
}

void query(const Event& event, cl_event_info name, InfoWriter out) {
  switch (name) {
  case CL_EVENT_COMMAND_QUEUE: return out.write<cl_command_queue>(wrap(queue_of(event)));
  case CL_EVENT_CONTEXT: return out.write<cl_context>(wrap(&event.context()));
  case CL_EVENT_COMMAND_TYPE: return out.write<cl_command_type>(event.command_type());
  case CL_EVENT_COMMAND_EXECUTION_STATUS: do_not_leave_waiting(event); return out.write<cl_int>(event.status());
  case CL_EVENT_REFERENCE_COUNT: return out.write<cl_uint>(event.reference_count());
  default: refuse_query(name, "an event");
  }
}

void query_profile(const Event& event, cl_profiling_info name, InfoWriter out) {
  require(!event.is_user_event(), CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not a command's, and has no times");
  const auto& command = static_cast<const Command&>(event);
  require(command.queue().is_profiling() && command.wants_times(), CL_PROFILING_INFO_NOT_AVAILABLE,
          "the queue was made without CL_QUEUE_PROFILING_ENABLE");
  require(command.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");
  switch (name) {
  case CL_PROFILING_COMMAND_QUEUED: return out.write<cl_ulong>(command.times().queued);
  case CL_PROFILING_COMMAND_SUBMIT: return out.write<cl_ulong>(command.times().submitted);
  case CL_PROFILING_COMMAND_START: return out.write<cl_ulong>(command.times().started);
  case CL_PROFILING_COMMAND_END: return out.write<cl_ulong>(command.times().ended);
  case CL_PROFILING_COMMAND_COMPLETE: return out.write<cl_ulong>(command.times().completed);
  default: refuse_query(name, "profiling");
  }
}

}  // namespace

cl_event CL_API_CALL clCreateUserEvent(cl_context handle, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    return hand_over(context.share_group ? context.share_group->create_user_event(context) : make<UserEvent>(context));
  });
}

cl_int CL_API_CALL clSetUserEventStatus(cl_event handle, cl_int status) {
  return api_call(__func__, [&](Call& call) {
    auto& event = call.unwrap<Event>(handle);
    require(event.command_type() == CL_COMMAND_USER, CL_INVALID_EVENT, "the event is not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status is {}, not CL_COMPLETE or negative", status);
    require(static_cast<UserEvent&>(event).try_resolve(status), CL_INVALID_OPERATION,
            "an earlier call already set this event's status");
  });
}

cl_int CL_API_CALL clWaitForEvents(cl_uint num_events, const cl_event* handles) {
  return api_call(__func__, [&](Call& call) {
    require(handles && num_events > 0, CL_INVALID_VALUE, "no event is given");
    // A callback may release an event that this call has yet to reach.
    SmallVector<Ref<Event>, 8> events;
    for (cl_event handle : std::span(handles, num_events)) events.push_back(&call.unwrap_in_context<Event>(handle));
    cl_int failure = CL_COMPLETE;
    for (const Ref<Event>& event : events) {
      if (event->wait() == CL_COMPLETE) continue;
      failure = event->status();
      if (Queue* queue = queue_of(*event)) queue->take_failure();
    }
    require(failure == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event ended with status {}",
            failure);
  });
}

cl_int CL_API_CALL clSetEventCallback(cl_event handle, cl_int trigger, Event::Callback notify, void* user_data) {
  return api_call(__func__, [&](Call& call) {
    auto& event = call.unwrap<Event>(handle);
    require(notify, CL_INVALID_VALUE, "pfn_notify is NULL");
    require(trigger == CL_SUBMITTED || trigger == CL_RUNNING || trigger == CL_COMPLETE, CL_INVALID_VALUE,
            "command_exec_callback_type is {}, not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE", trigger);
    do_not_leave_waiting(event);
    event.add_callback(trigger, notify, user_data);
  });
}

cl_int CL_API_CALL clRetainEvent(cl_event handle) {
  return api_call(__func__, [&](Call& call) { call.retain<Event>(handle); });
}

cl_int CL_API_CALL clReleaseEvent(cl_event handle) {
  return api_call(__func__, [&](Call& call) { call.release<Event>(handle); });
}

cl_int CL_API_CALL clGetEventInfo(cl_event handle, cl_event_info name, size_t size, void* value, size_t* size_ret) {
  return api_call(__func__, [&](Call& call) { query(call.unwrap<Event>(handle), name, {size, value, size_ret}); });
}

cl_int CL_API_CALL clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t size, void* value,
                                           size_t* size_ret) {
  return api_call(__func__,
                  [&](Call& call) { query_profile(call.unwrap<Event>(handle), name, {size, value, size_ret}); });
}
