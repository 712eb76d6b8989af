// The calls by which DPC++ reaches the variables that SPV_INTEL_global_variable_host_access names.
#include <algorithm>

#include "api/enqueue.h"
#include "api/extensions.h"
#include "runtime/commands/transfer.h"
#include "runtime/programs/program.h"

namespace heddle::api {
namespace {

enum class Direction : uint8_t { ToHost, ToDevice };

Location place_in_variable(Enqueue& enqueue, cl_program handle, const char* name, size_t offset, size_t size) {
  const Program::Build build = enqueue.call.unwrap_in_context<Program>(handle).build_for(enqueue.queue.device());
  require(build.is_runnable(), CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the queue's device");
  require(name, CL_INVALID_VALUE, "name is NULL");
  const std::vector<protocol::HostVariable>& variables = build.result->module().host_variables;
  const auto found = std::ranges::find(variables, name, &protocol::HostVariable::name);
  require(found != variables.end(), CL_INVALID_ARG_VALUE, "the program has no variable '{}' for the host", name);
  require(offset <= found->size && size <= found->size - offset, CL_INVALID_VALUE,
          "{} bytes at offset {} are outside variable '{}', which has {}", size, offset, name, found->size);
  return {build.result->globals(), found->offset + offset};
}

template <Direction direction>
cl_int CL_API_CALL enqueue_transfer(cl_command_queue queue, cl_program program, const char* name, cl_bool blocking,
                                    size_t size, size_t offset, void* pointer, cl_uint num_events,
                                    const cl_event* wait_list, cl_event* event) {
  constexpr bool kReads = direction == Direction::ToHost;
  return api_enqueue(kReads ? "clEnqueueReadGlobalVariableINTEL" : "clEnqueueWriteGlobalVariableINTEL",
                     {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
                       require(pointer, CL_INVALID_VALUE, "ptr is NULL");
                       const Location variable = place_in_variable(enqueue, program, name, offset, size);
                       const Location host{nullptr, reinterpret_cast<uint64_t>(pointer)};
                       Ref<const Operation> copy;
                       if (size > 0)
                         copy = make<Copy>(kReads ? variable : host, kReads ? host : variable, Extent{size, 1, 1});
                       enqueue.submit(kReads ? CL_COMMAND_READ_BUFFER : CL_COMMAND_WRITE_BUFFER, copy, blocking);
                     });
}

}  // namespace

std::span<const ExtensionFunction> host_variable_functions() {
  static const ExtensionFunction functions[] = {
      extension_function("clEnqueueReadGlobalVariableINTEL", enqueue_transfer<Direction::ToHost>),
      extension_function("clEnqueueWriteGlobalVariableINTEL", enqueue_transfer<Direction::ToDevice>)};
  return functions;
}

}  // namespace heddle::api
