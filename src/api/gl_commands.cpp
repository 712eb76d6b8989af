#include "api/enqueue.h"
#include "api/gl_context.h"
#include "runtime/gl/handover.h"

using namespace heddle;
using namespace heddle::api;

namespace {

enum class Source : uint8_t { Gl, Egl };

std::vector<Ref<Memory>> unwrap_objects(Enqueue& enqueue, cl_uint count, const cl_mem* handles, Source source) {
  require((count == 0) == !handles, CL_INVALID_VALUE, "num_objects is {}, but mem_objects is {}NULL", count,
          handles ? "not " : "");
  const bool egl = source == Source::Egl;
  if (!egl && count > 0) share_group_of(enqueue.queue.context());
  std::vector<Ref<Memory>> objects;
  for (cl_mem handle : std::span(handles, count)) {
    auto& memory = enqueue.call.unwrap<Memory>(handle);
    const gl::SharedObject* object = gl::SharedObject::of(memory);
    require(&memory.context() == &enqueue.queue.context(), CL_INVALID_MEM_OBJECT,
            "mem_objects[{}] belongs to another context", objects.size());
    require(object && object->origin.is_egl_image() == egl, egl ? CL_INVALID_EGL_OBJECT_KHR : CL_INVALID_GL_OBJECT,
            "mem_objects[{}] was not made from {}", objects.size(), egl ? "an EGLImage" : "an OpenGL object");
    objects.emplace_back(&memory);
  }
  return objects;
}

}  // namespace

cl_int CL_API_CALL clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                                             cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event, GlFences::Allowed}, [&](Enqueue& enqueue) {
    const std::vector<Ref<Memory>> objects = unwrap_objects(enqueue, count, handles, Source::Gl);
    if (count > 0) share_group_of(enqueue.queue.context()).finish_current_context();
    gl::verify_objects(objects);
    enqueue.submit(CL_COMMAND_ACQUIRE_GL_OBJECTS, gl::acquire_objects(objects));
  });
}

cl_int CL_API_CALL clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                                             cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    const std::vector<Ref<Memory>> objects = unwrap_objects(enqueue, count, handles, Source::Gl);
    gl::verify_objects(objects);
    const Ref<Command> command = enqueue.submit(CL_COMMAND_RELEASE_GL_OBJECTS, gl::release_objects(objects));
    if (count > 0) share_group_of(enqueue.queue.context()).hold_current_context(*command);
  });
}

cl_int CL_API_CALL clEnqueueAcquireEGLObjectsKHR(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                                                 cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR,
                   gl::acquire_objects(unwrap_objects(enqueue, count, handles, Source::Egl)));
  });
}

cl_int CL_API_CALL clEnqueueReleaseEGLObjectsKHR(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                                                 cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_RELEASE_EGL_OBJECTS_KHR,
                   gl::release_objects(unwrap_objects(enqueue, count, handles, Source::Egl)));
  });
}
