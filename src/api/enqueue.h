#pragma once
#include "api/call.h"
#include "runtime/commands/queue.h"
#include "support/small_vector.h"

namespace heddle::api {

/// API spec, "Linking Event Objects to OpenGL Fence Sync Objects": only an acquire may wait for one.
enum class GlFences : uint8_t { Refused, Allowed };

/// The parameters that every clEnqueue call has.
struct EnqueueParameters {
  cl_command_queue queue;
  cl_uint num_events;
  const cl_event* wait_list;
  cl_event* event;
  GlFences gl_fences = GlFences::Refused;
};

/// Checks those parameters, and later puts the call's command in the queue.
class Enqueue {
 public:
  Enqueue(Call& call, const EnqueueParameters& parameters);

  Ref<Command> submit(cl_command_type type, Ref<const Operation> operation, bool blocking = false);

  Call& call;
  Queue& queue;

 private:
  SmallVector<Event*, 8> wait_list_;
  cl_event* event_;
};

Queue& unwrap_host_queue(Call& call, cl_command_queue handle);

template <class Body>
cl_int api_enqueue(const char* name, const EnqueueParameters& parameters, Body body) noexcept {
  return api_call(name, [&](Call& call) {
    Enqueue enqueue(call, parameters);
    body(enqueue);
  });
}

}  // namespace heddle::api
