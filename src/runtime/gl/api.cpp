#include "runtime/gl/api.h"

#include <type_traits>

#include "runtime/base/error.h"

namespace heddle::gl {
namespace {

constexpr Enum kVersion = 0x1F02, kExtensions = 0x1F03, kMajorVersion = 0x821B, kMinorVersion = 0x821C,
               kExtensionCount = 0x821D;
constexpr Enum kContextLost = 0x0507;

}  // namespace

Api::Api(const std::function<void*(const char*)>& find) {
  const auto bind = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(find(name));
  };
  bind(get_error, "glGetError");
  bind(get_string, "glGetString");
  bind(get_string_at, "glGetStringi");
  bind(get_integer, "glGetIntegerv");
  bind(finish, "glFinish");
  bind(flush, "glFlush");
  bind(pixel_store, "glPixelStorei");
  bind(clamp_color, "glClampColor");
  bind(is_sync, "glIsSync");
  bind(fence_sync, "glFenceSync");
  bind(wait_sync, "glWaitSync");
  bind(client_wait_sync, "glClientWaitSync");
  bind(delete_sync, "glDeleteSync");
  bind(is_buffer, "glIsBuffer");
  bind(gen_buffers, "glGenBuffers");
  bind(delete_buffers, "glDeleteBuffers");
  bind(bind_buffer, "glBindBuffer");
  bind(buffer_data, "glBufferData");
  bind(get_buffer_parameter, "glGetBufferParameteri64v");
  bind(map_buffer_range, "glMapBufferRange");
  bind(flush_mapped_range, "glFlushMappedBufferRange");
  bind(unmap_buffer, "glUnmapBuffer");
  bind(copy_buffer, "glCopyBufferSubData");
  bind(gen_vertex_arrays, "glGenVertexArrays");
  bind(delete_vertex_arrays, "glDeleteVertexArrays");
  bind(bind_vertex_array, "glBindVertexArray");
  bind(is_texture, "glIsTexture");
  bind(gen_textures, "glGenTextures");
  bind(delete_textures, "glDeleteTextures");
  bind(bind_texture, "glBindTexture");
  bind(get_texture_parameter, "glGetTexParameteriv");
  bind(get_level_parameter, "glGetTexLevelParameteriv");
  bind(get_tex_image, "glGetTexImage");
  bind(tex_image_2d, "glTexImage2D");
  bind(tex_parameter, "glTexParameteri");
  bind(tex_sub_image_1d, "glTexSubImage1D");
  bind(tex_sub_image_2d, "glTexSubImage2D");
  bind(tex_sub_image_3d, "glTexSubImage3D");
  bind(copy_image, "glCopyImageSubData");
  bind(bind_egl_image, "glEGLImageTargetTexture2DOES");
  bind(is_renderbuffer, "glIsRenderbuffer");
  bind(bind_renderbuffer, "glBindRenderbuffer");
  bind(get_renderbuffer_parameter, "glGetRenderbufferParameteriv");
  bind(gen_framebuffers, "glGenFramebuffers");
  bind(delete_framebuffers, "glDeleteFramebuffers");
  bind(bind_framebuffer, "glBindFramebuffer");
  bind(attach_texture, "glFramebufferTexture2D");
  bind(attach_layer, "glFramebufferTextureLayer");
  bind(attach_renderbuffer, "glFramebufferRenderbuffer");
  bind(read_buffer, "glReadBuffer");
  bind(draw_buffer, "glDrawBuffer");
  bind(read_pixels, "glReadPixels");
  bind(blit, "glBlitFramebuffer");

  const char* text = get_string ? get_string(kVersion) : nullptr;
  require(text, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the OpenGL library gives no functions for the context");
  is_es = std::string_view(text).starts_with("OpenGL ES");
  int minor = 0;
  get_integer(kMajorVersion, &version);
  get_integer(kMinorVersion, &minor);
  version = 10 * version + minor;
  require(version >= (is_es ? 31 : 32), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
          "sharing needs a driver for OpenGL 3.2 or OpenGL ES 3.1, and this one has '{}'", text);
  if (version < (is_es ? 32 : 43)) copy_image = nullptr;
}

bool Api::has_extension(std::string_view name) const {
  int count = 0;
  get_integer(kExtensionCount, &count);
  for (int index = 0; index < count; ++index)
    if (name == get_string_at(kExtensions, index)) return true;
  return false;
}

bool Api::failed() const {
  bool any = false;
  for (Enum error = 0; (error = get_error()) != 0; any = true)
    require(error != kContextLost, CL_INVALID_CONTEXT, "the OpenGL context was lost in a reset of the GPU");
  return any;
}

void Api::check(std::string_view action) const { require(!failed(), CL_OUT_OF_RESOURCES, "OpenGL cannot {}", action); }

}  // namespace heddle::gl
