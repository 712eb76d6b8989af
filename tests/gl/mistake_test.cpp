#include "gl/gl_test.h"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;
using Properties = std::vector<cl_context_properties>;

class Mistakes : public GlTest {
 protected:
  cl_int buffer_status(GLuint name, cl_mem_flags flags = CL_MEM_READ_WRITE) {
    keep(clCreateFromGLBuffer(context, flags, name, &status), clReleaseMemObject);
    return status;
  }
  cl_int texture_status(GLenum target, GLuint name, int level = 0) {
    keep(clCreateFromGLTexture(context, CL_MEM_READ_ONLY, target, level, name, &status), clReleaseMemObject);
    return status;
  }
  cl_int renderbuffer_status(GLuint name) {
    keep(clCreateFromGLRenderbuffer(context, CL_MEM_READ_ONLY, name, &status), clReleaseMemObject);
    return status;
  }
  cl_int context_status(Properties properties, const Properties& more = {}) {
    properties.insert(properties.end() - 1, more.begin(), more.end());
    return open_context(properties.data());
  }
};

TEST_F(Mistakes, InAContextsProperties) {
  const Properties good = gl->properties();
  const auto not_a_handle = reinterpret_cast<cl_context_properties>(&good);
  EXPECT_EQ(context_status({good[0], not_a_handle, good[2], good[3], 0}), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
  EXPECT_TRUE(reason_has("context")) << last_reason();
  EXPECT_EQ(context_status({good[0], good[1], good[2], 64, 0}), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
  EXPECT_EQ(context_status({good[0], good[1], 0}), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
  EXPECT_EQ(context_status({good[2], good[3], 0}), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
  EXPECT_EQ(context_status(good, {GlContext::is_glx() ? CL_EGL_DISPLAY_KHR : CL_GLX_DISPLAY_KHR, good[3]}),
            CL_INVALID_OPERATION);
  EXPECT_EQ(context_status(good, {CL_WGL_HDC_KHR, 1}), CL_INVALID_OPERATION);
  EXPECT_EQ(context_status(good, {CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE}), CL_INVALID_PROPERTY);
  EXPECT_EQ(context_status(good, {CL_WGL_HDC_KHR, 0}), CL_SUCCESS);
}

TEST_F(Mistakes, InTheQueryForDevices) {
  Properties properties = gl->properties();
  properties.insert(properties.begin(), {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform)});
  EXPECT_EQ(info<cl_device_id>(clGetGLContextInfoKHR, properties.data(), CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR), device);
  size_t size = 0;
  EXPECT_EQ(clGetGLContextInfoKHR(properties.data(), CL_CONTEXT_DEVICES, 0, nullptr, &size), CL_INVALID_VALUE);
  properties[3] = 0;
  EXPECT_EQ(clGetGLContextInfoKHR(properties.data(), CL_DEVICES_FOR_GL_CONTEXT_KHR, 0, nullptr, &size),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

TEST_F(Mistakes, InSharingABuffer) {
  EXPECT_EQ(buffer_status(0), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(buffer_status(777), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(buffer_status(bound_buffer()), CL_INVALID_GL_OBJECT);
  EXPECT_TRUE(reason_has("no data store")) << last_reason();
  const GLuint name = gl_buffer(Ints{1});
  EXPECT_EQ(buffer_status(name, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY), CL_INVALID_VALUE);
  EXPECT_EQ(buffer_status(name, CL_MEM_ALLOC_HOST_PTR), CL_INVALID_VALUE);
  cl_mem shared = share_buffer(name), plain = buffer(Ints{1});
  size_t size = 0;
  EXPECT_EQ(clGetGLTextureInfo(shared, CL_GL_MIPMAP_LEVEL, 0, nullptr, &size), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(clGetGLObjectInfo(plain, nullptr, nullptr), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(acquire({plain}), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(acquire({nullptr}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(acquire({}), CL_SUCCESS);
  EXPECT_EQ(clEnqueueReleaseGLObjects(queue, 0, &shared, 0, nullptr, nullptr), CL_INVALID_VALUE);
  check(open_context(nullptr));
  EXPECT_EQ(buffer_status(name), CL_INVALID_CONTEXT);
  EXPECT_EQ(acquire({buffer(Ints{1})}), CL_INVALID_CONTEXT);
}

TEST_F(Mistakes, InSharingATexture) {
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, 777), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, bound_texture(GL_TEXTURE_2D)), CL_INVALID_GL_OBJECT);
  const GLuint name = small_texture(0);
  EXPECT_EQ(texture_status(GL_TEXTURE_3D, name), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(texture_status(GL_TEXTURE_CUBE_MAP, name), CL_INVALID_VALUE);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D_MULTISAMPLE, name), CL_INVALID_VALUE);
  EXPECT_TRUE(!clCreateFromGLTexture3D(context, 0, GL_TEXTURE_2D, 0, name, &status) && status == CL_INVALID_VALUE);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, name, -1), CL_INVALID_MIP_LEVEL);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, name, 3), CL_INVALID_MIP_LEVEL);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, name, 1), CL_INVALID_GL_OBJECT);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, name), CL_INVALID_GL_OBJECT);
  EXPECT_TRUE(reason_has("GL_TEXTURE_MIN_FILTER")) << last_reason();
  glGenerateMipmap(GL_TEXTURE_2D);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, name, 2), CL_SUCCESS);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, name), GlContext::is_es() ? CL_SUCCESS : CL_INVALID_MIP_LEVEL);

  const GLuint rgb = bound_texture(GL_TEXTURE_2D), cube = bound_texture(GL_TEXTURE_CUBE_MAP);
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGB8, 4, 4);
  EXPECT_EQ(texture_status(GL_TEXTURE_2D, rgb), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  EXPECT_EQ(texture_status(GL_TEXTURE_CUBE_MAP_POSITIVE_X, cube), CL_INVALID_GL_OBJECT);
}

TEST_F(Mistakes, InSharingARenderbuffer) {
  GLuint name = 0;
  glGenRenderbuffers(1, &name);
  EXPECT_EQ(renderbuffer_status(name), CL_INVALID_GL_OBJECT);
  glBindRenderbuffer(GL_RENDERBUFFER, name);
  EXPECT_EQ(renderbuffer_status(name), CL_INVALID_GL_OBJECT);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGB565, 4, 4);
  EXPECT_EQ(renderbuffer_status(name), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 4, 4);
  EXPECT_EQ(renderbuffer_status(name), CL_INVALID_OPERATION);
}

TEST_F(Mistakes, NotAcquired) {
  const GLuint name = gl_buffer(Ints{1});
  cl_mem shared = share_buffer(name);
  testing::internal::CaptureStderr();
  enqueue_increment(shared);
  EXPECT_EQ(clFinish(queue), CL_INVALID_OPERATION);
  const std::string printed = testing::internal::GetCapturedStderr();
  const std::string named =
      "argument 0 ('items') of kernel 'k' uses OpenGL buffer " + std::to_string(name) + ", which is not acquired";
  EXPECT_EQ(printed.find(named) != std::string::npos, std::getenv("HEDDLE_CHECK") != nullptr) << printed;
  check(acquire({shared}));
  check(release({shared}));
  int value = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue, shared, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(gl_read(name), Ints{1});
}

TEST_F(Mistakes, DeletedOrChanged) {
  const GLuint name = gl_buffer(Ints(1 << 20)), texture = small_texture(0);
  cl_mem shared = share_buffer(name), image = share_texture(GL_TEXTURE_2D, texture);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  EXPECT_EQ(acquire({image}), CL_INVALID_GL_OBJECT);
  EXPECT_TRUE(reason_has("another size or format")) << last_reason();
  glDeleteTextures(1, &texture);
  EXPECT_EQ(acquire({image}), CL_INVALID_GL_OBJECT);
  EXPECT_TRUE(reason_has("has been deleted")) << last_reason();

  check(acquire({shared}));
  check(clFinish(queue));
  glDeleteBuffers(1, &name);
  enqueue_increment(shared);
  check(clFinish(queue));
  EXPECT_EQ(release({shared}), CL_INVALID_GL_OBJECT);
  EXPECT_TRUE(reason_has("has been deleted")) << last_reason();
}

TEST_F(Mistakes, ALostContext) {
  const GLuint name = gl_buffer(Ints{1});
  cl_mem shared = share_buffer(name);
  const Properties stale = gl->properties();
  // The share group lives on in a second context.
  gl = std::make_unique<GlContext>(GlContext::Options{.share = gl.get()});
  check(acquire({shared}));
  enqueue_increment(shared);
  check(release({shared}));
  EXPECT_EQ(gl_read(name), Ints{2});
  gl = nullptr;
  EXPECT_EQ(acquire({shared}), CL_INVALID_CONTEXT);
  EXPECT_TRUE(reason_has("context is lost")) << last_reason();
  EXPECT_EQ(buffer_status(name), CL_INVALID_CONTEXT);
  EXPECT_EQ(context_status(stale), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

TEST_F(Mistakes, ATerminatedDisplay) {
  if (GlContext::is_glx()) GTEST_SKIP() << "this is about EGL";
  cl_mem shared = share_buffer(gl_buffer(Ints{1}));
  gl = nullptr;
  eglTerminate(GlContext::display());
  EXPECT_EQ(acquire({shared}), CL_INVALID_CONTEXT);
  EXPECT_TRUE(reason_has("terminated")) << last_reason();
  TearDown();
  eglInitialize(GlContext::display(), nullptr, nullptr);
}

TEST_F(Mistakes, ARobustContextIsNone) {
  const GlContext robust({.robust = true});
  check(open_context(robust.properties().data()));
  EXPECT_EQ(buffer_status(gl_buffer(Ints{1})), CL_SUCCESS);
  TearDown();
}

}  // namespace
}  // namespace heddle::test
