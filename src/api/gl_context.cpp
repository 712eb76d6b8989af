#include "api/gl_context.h"

#include <algorithm>

#include "api/platform.h"

using namespace heddle;
using namespace heddle::api;

namespace {

constexpr cl_context_properties kGlProperties[] = {CL_GL_CONTEXT_KHR, CL_GLX_DISPLAY_KHR, CL_EGL_DISPLAY_KHR,
                                                   CL_WGL_HDC_KHR, CL_CGL_SHAREGROUP_KHR};

/// The device that the GL context draws with, or else one that uses the host's memory, where GL's copies arrive.
Device* nearest_device(gl::ShareGroup& group, const std::vector<Device*>& devices) {
  auto found = devices.end();
  group.hidden->run([&] { found = std::ranges::find_if(devices, &Device::draws_current_gl_context); });
  if (found == devices.end())
    found = std::ranges::find_if(devices, [](Device* device) { return device->properties().uses_host_memory; });
  return found == devices.end() ? devices.front() : *found;
}

}  // namespace

bool api::is_gl_property(cl_context_properties name) { return std::ranges::count(kGlProperties, name) > 0; }

std::shared_ptr<gl::ShareGroup> api::join_share_group(std::span<const cl_context_properties> properties) {
  std::map<cl_context_properties, void*> given;
  for (size_t i = 0; i + 1 < properties.size(); i += 2)
    given[properties[i]] = reinterpret_cast<void*>(properties[i + 1]);
  if (std::ranges::none_of(kGlProperties, [&](cl_context_properties name) { return given.contains(name); }))
    return nullptr;
  require(!given.contains(CL_CONTEXT_INTEROP_USER_SYNC), CL_INVALID_PROPERTY,
          "CL_CONTEXT_INTEROP_USER_SYNC cannot be given with the properties of OpenGL sharing");
  require(!given[CL_WGL_HDC_KHR] && !given[CL_CGL_SHAREGROUP_KHR], CL_INVALID_OPERATION,
          "WGL and CGL are not supported, only GLX and EGL");
  const gl::ContextHandles handles{given[CL_GL_CONTEXT_KHR], given[CL_GLX_DISPLAY_KHR], given[CL_EGL_DISPLAY_KHR]};
  require(!handles.glx_display || !handles.egl_display, CL_INVALID_OPERATION,
          "both CL_GLX_DISPLAY_KHR and CL_EGL_DISPLAY_KHR are given");
  const bool has_display = handles.glx_display || handles.egl_display;
  if (!handles.context && !has_display) return nullptr;
  require(handles.context, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "a display is given, but no CL_GL_CONTEXT_KHR");
  require(has_display, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
          "CL_GL_CONTEXT_KHR is given, but neither CL_GLX_DISPLAY_KHR nor CL_EGL_DISPLAY_KHR");
  return std::make_shared<gl::ShareGroup>(handles);
}

gl::ShareGroup& api::share_group_of(const Context& context) {
  require(context.share_group, CL_INVALID_CONTEXT, "the context was not made from an OpenGL context");
  context.share_group->hidden->note_current_context();
  return *context.share_group;
}

cl_int CL_API_CALL clGetGLContextInfoKHR(const cl_context_properties* list, cl_gl_context_info name, size_t size,
                                         void* value, size_t* size_ret) {
  return api_call(__func__, [&](Call& call) {
    const std::vector<cl_context_properties> properties = copy_properties(list, CL_INVALID_VALUE);
    for (size_t i = 0; i + 1 < properties.size(); i += 2) {
      if (properties[i] == CL_CONTEXT_PLATFORM)
        call.unwrap<Platform>(reinterpret_cast<cl_platform_id>(properties[i + 1]));
      else
        require(is_gl_property(properties[i]), CL_INVALID_VALUE, "property {:#x} is not valid here", properties[i]);
    }
    if (name != CL_DEVICES_FOR_GL_CONTEXT_KHR && name != CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR)
      refuse_query(name, "an OpenGL context");
    const std::shared_ptr<gl::ShareGroup> group = join_share_group(properties);
    require(group, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the properties name no OpenGL context");
    // Every device can share with every context. Programs take the first, so that is the nearest.
    const std::vector<Device*> all = devices_of_type(CL_DEVICE_TYPE_ALL);
    std::vector<Ref<Device>> devices{nearest_device(*group, all)};
    for (Device* device : all)
      if (name == CL_DEVICES_FOR_GL_CONTEXT_KHR && device != devices.front().get()) devices.emplace_back(device);
    InfoWriter(size, value, size_ret).write_handles(devices);
  });
}

cl_event CL_API_CALL clCreateEventFromGLsyncKHR(cl_context handle, cl_GLsync sync, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    return hand_over(share_group_of(context).link_fence(context, reinterpret_cast<gl::Sync>(sync)));
  });
}
