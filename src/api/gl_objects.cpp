#include <bit>

#include "api/gl_context.h"
#include "api/memory.h"
#include "runtime/gl/shared_buffer.h"
#include "runtime/gl/shared_image.h"

using namespace heddle;
using namespace heddle::api;

namespace {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

struct TextureKind {
  cl_gl_object_type object;
  cl_mem_object_type image;
};

TextureKind kind_of(gl::Enum target) {
  switch (gl::is_cube_face(target) ? gl::kTexture2d : target) {
  case gl::kTexture1d: return {CL_GL_OBJECT_TEXTURE1D, CL_MEM_OBJECT_IMAGE1D};
  case gl::kTexture1dArray: return {CL_GL_OBJECT_TEXTURE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY};
  case gl::kTextureBuffer: return {CL_GL_OBJECT_TEXTURE_BUFFER, CL_MEM_OBJECT_IMAGE1D_BUFFER};
  case gl::kTextureRectangle:
  case gl::kTexture2d: return {CL_GL_OBJECT_TEXTURE2D, CL_MEM_OBJECT_IMAGE2D};
  case gl::kTexture2dArray: return {CL_GL_OBJECT_TEXTURE2D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY};
  case gl::kTexture3d: return {CL_GL_OBJECT_TEXTURE3D, CL_MEM_OBJECT_IMAGE3D};
  default: throw Error(CL_INVALID_VALUE, "texture_target {:#x} is not one that can be shared", target);
  }
}

/// Checks what every clCreateFromGL call takes, and lets the hidden context see what this thread has just made.
const std::shared_ptr<gl::HiddenContext>& hidden_context_for(const Context& context, cl_mem_flags flags) {
  const gl::ShareGroup& group = share_group_of(context);
  require(!(flags & ~kKernelAccess) && std::popcount(flags) <= 1, CL_INVALID_VALUE,
          "flags {:#x} is not one of CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY and CL_MEM_READ_WRITE", flags);
  group.finish_current_context();
  return group.hidden;
}

/// GL's limits may be above the devices'. None of these calls has a better code for that.
void check_fits(const Context& context, cl_mem_object_type type, const ImageLayout& layout) {
  check_image_extent(type, layout.extent, CL_OUT_OF_RESOURCES);
  require(layout.bytes() <= context.max_allocation(), CL_OUT_OF_RESOURCES,
          "the image needs {} bytes, and the largest allocation is {}", layout.bytes(), context.max_allocation());
}

/// `only_type` is for the calls of OpenCL 1.0, and 0 for the other.
cl_mem create_from_texture(Call& call, cl_context handle, cl_mem_flags flags, gl::Origin origin,
                           cl_mem_object_type only_type) {
  auto& context = call.unwrap<Context>(handle);
  const auto& hidden = hidden_context_for(context, flags);
  const TextureKind kind = kind_of(origin.target);
  require(!only_type || kind.image == only_type, CL_INVALID_VALUE, "texture_target {:#x} needs clCreateFromGLTexture",
          origin.target);
  origin.type = kind.object;
  gl::Surface surface;
  hidden->run([&] { surface = describe_texture(hidden->gl(), origin.target, origin.name, origin.level); });
  const ImageLayout layout = surface.layout();
  check_fits(context, kind.image, layout);
  const Ref<Storage> storage =
      surface.buffer ? share_buffer(hidden, origin, surface.buffer, {surface.buffer_offset, layout.bytes()})
                     : share_image(hidden, origin, surface);
  return hand_over(make<Image>(context, kind.image, flags, layout, storage));
}

/// Making a hidden context takes milliseconds, and programs wrap a new image for each frame.
std::shared_ptr<gl::HiddenContext> egl_context_for(Context& context, void* display) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::shared_ptr<gl::HiddenContext>& hidden = context.egl_contexts[display];
  if (!hidden || !hidden->is_usable())
    hidden = std::make_shared<gl::HiddenContext>([&] { return gl::create_egl_context(display); }, nullptr);
  return hidden;
}

const gl::Origin& origin_of(const Memory& memory) {
  const gl::SharedObject* object = gl::SharedObject::of(memory);
  require(object && !object->origin.is_egl_image(), CL_INVALID_GL_OBJECT,
          "the memory object was not made from an OpenGL object");
  return object->origin;
}

}  // namespace

cl_mem CL_API_CALL clCreateFromGLBuffer(cl_context handle, cl_mem_flags flags, cl_GLuint buffer, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    const auto& hidden = hidden_context_for(context, flags);
    uint64_t size = 0;
    hidden->run([&] { size = buffer_size(hidden->gl(), buffer); });
    require(size > 0, CL_INVALID_GL_OBJECT, "OpenGL buffer {} has no data store: call glBufferData first", buffer);
    require(size <= context.max_allocation(), CL_OUT_OF_RESOURCES,
            "the buffer has {} bytes, and the largest allocation is {}", size, context.max_allocation());
    return hand_over(make<Memory>(context, CL_MEM_OBJECT_BUFFER, flags,
                                  share_buffer(hidden, {CL_GL_OBJECT_BUFFER, buffer}, buffer, {0, size})));
  });
}

cl_mem CL_API_CALL clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                                         cl_GLuint texture, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    return create_from_texture(call, context, flags, {0, texture, target, level}, 0);
  });
}

cl_mem CL_API_CALL clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                                           cl_GLuint texture, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    return create_from_texture(call, context, flags, {0, texture, target, level}, CL_MEM_OBJECT_IMAGE2D);
  });
}

cl_mem CL_API_CALL clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                                           cl_GLuint texture, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    return create_from_texture(call, context, flags, {0, texture, target, level}, CL_MEM_OBJECT_IMAGE3D);
  });
}

cl_mem CL_API_CALL clCreateFromGLRenderbuffer(cl_context handle, cl_mem_flags flags, cl_GLuint renderbuffer,
                                              cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    const auto& hidden = hidden_context_for(context, flags);
    gl::Surface surface;
    hidden->run([&] { surface = describe_renderbuffer(hidden->gl(), renderbuffer); });
    check_fits(context, CL_MEM_OBJECT_IMAGE2D, surface.layout());
    return hand_over(make<Image>(context, CL_MEM_OBJECT_IMAGE2D, flags, surface.layout(),
                                 share_image(hidden, {CL_GL_OBJECT_RENDERBUFFER, renderbuffer}, surface)));
  });
}

cl_mem CL_API_CALL clCreateFromEGLImageKHR(cl_context handle, CLeglDisplayKHR display, CLeglImageKHR image,
                                           cl_mem_flags flags, const cl_egl_image_properties_khr* properties,
                                           cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    require(!(flags & ~(kKernelAccess | kHostAccess)), CL_INVALID_VALUE, "flags {:#x} is not valid for an EGLImage",
            flags);
    check_memory_flags(flags, nullptr);
    require(!properties || !*properties, CL_INVALID_VALUE, "an EGLImage takes no properties");
    const std::shared_ptr<gl::HiddenContext> hidden = egl_context_for(context, display);
    std::shared_ptr<gl::Owned> texture;
    gl::Surface surface;
    hidden->run([&] {
      require(hidden->native().may_be_image(image), CL_INVALID_EGL_OBJECT_KHR, "{} is not an EGLImage of the display",
              image);
      auto sibling = std::make_shared<gl::Owned>(hidden->gl().gen_textures, hidden->gl().delete_textures);
      surface = adopt_egl_image(hidden->gl(), sibling->name(), image);
      check_fits(context, CL_MEM_OBJECT_IMAGE2D, surface.layout());
      texture = std::move(sibling);
    });
    return hand_over(make<Image>(context, CL_MEM_OBJECT_IMAGE2D, flags, surface.layout(),
                                 share_image(hidden, {}, surface, std::move(texture))));
  });
}

cl_int CL_API_CALL clGetGLObjectInfo(cl_mem handle, cl_gl_object_type* type, cl_GLuint* name) {
  return api_call(__func__, [&](Call& call) {
    const gl::Origin& origin = origin_of(call.unwrap<Memory>(handle));
    if (type) *type = origin.type;
    if (name) *name = origin.name;
  });
}

cl_int CL_API_CALL clGetGLTextureInfo(cl_mem handle, cl_gl_texture_info name, size_t size, void* value,
                                      size_t* size_ret) {
  return api_call(__func__, [&](Call& call) {
    const gl::Origin& origin = origin_of(call.unwrap<Memory>(handle));
    require(origin.target, CL_INVALID_GL_OBJECT, "the memory object was made from {}, not a texture",
            origin.describe());
    require(value || size_ret, CL_INVALID_VALUE, "param_value and param_value_size_ret are both NULL");
    InfoWriter out(size, value, size_ret);
    switch (name) {
    case CL_GL_TEXTURE_TARGET: return out.write<cl_GLenum>(origin.target);
    case CL_GL_MIPMAP_LEVEL: return out.write<cl_GLint>(origin.level);
    default: refuse_query(name, "a texture");
    }
  });
}
