#include "gl/gl_test.h"

#include <GL/glx.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace heddle::test {
namespace {

bool is_set_to(const char* variable, const char* value) {
  const char* text = std::getenv(variable);
  return text && std::strcmp(text, value) == 0;
}

EGLDisplay open_egl_display() {
  EGLDeviceEXT card = nullptr;
  EGLint count = 0;
  if (is_set_to("HEDDLE_TEST_DEVICE", "gpu"))
    reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"))(1, &card, &count);
  EGLDisplay display =
      eglGetPlatformDisplay(card ? EGL_PLATFORM_DEVICE_EXT : EGL_PLATFORM_SURFACELESS_MESA, card, nullptr);
  return eglInitialize(display, nullptr, nullptr) ? display : nullptr;
}

Display* x_display() { return static_cast<Display*>(GlContext::display()); }

std::array<size_t, 3> region_of(cl_mem image) {
  size_t sides[4] = {};
  for (size_t i = 0; const cl_image_info name : {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE})
    check(clGetImageInfo(image, name, sizeof(size_t), &sides[i++], nullptr));
  std::array<size_t, 3> region{1, 1, 1};
  std::copy_if(sides, sides + 4, region.begin(), [](size_t side) { return side > 0; });
  return region;
}

constexpr size_t kOrigin[3] = {};

}  // namespace

bool GlContext::is_es() { return is_set_to("HEDDLE_TEST_GL", "es"); }
bool GlContext::is_glx() { return is_set_to("HEDDLE_TEST_GL", "glx"); }

void* GlContext::display() {
  static void* const display = is_glx() ? XOpenDisplay(nullptr) : open_egl_display();
  if (!display) throw std::runtime_error("there is no display for OpenGL");
  return display;
}

GlContext::GlContext(Options options) {
  void* share = options.share ? options.share->handle : nullptr;
  if (is_glx()) {
    int count = 0;
    GLXFBConfig* configs = glXGetFBConfigs(x_display(), 0, &count);
    const int attributes[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 4,
                              options.robust ? GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB : 0,
                              GLX_LOSE_CONTEXT_ON_RESET_ARB, 0};
    const auto create = reinterpret_cast<PFNGLXCREATECONTEXTATTRIBSARBPROC>(
        glXGetProcAddress(reinterpret_cast<const GLubyte*>("glXCreateContextAttribsARB")));
    handle = create(x_display(), *configs, static_cast<GLXContext>(share), True, attributes);
    XFree(configs);
  } else {
    const EGLint strategy =
        is_es() ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT : EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY;
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, options.robust ? strategy : EGL_NONE,
                                 EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
    eglBindAPI(is_es() ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    handle = eglCreateContext(display(), nullptr, share, attributes);
  }
  if (!handle) throw std::runtime_error("cannot make an OpenGL context");
  make_current();
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
}

GlContext::~GlContext() {
  if (current() == handle) leave();
  if (is_glx())
    glXDestroyContext(x_display(), static_cast<GLXContext>(handle));
  else
    eglDestroyContext(display(), handle);
}

void* GlContext::current() { return is_glx() ? glXGetCurrentContext() : eglGetCurrentContext(); }

void GlContext::leave() {
  is_glx() ? glXMakeContextCurrent(x_display(), 0, 0, nullptr) : eglMakeCurrent(display(), nullptr, nullptr, nullptr);
}

void GlContext::make_current() const {
  is_glx() ? glXMakeContextCurrent(x_display(), 0, 0, static_cast<GLXContext>(handle))
           : eglMakeCurrent(display(), nullptr, nullptr, handle);
}

std::vector<cl_context_properties> GlContext::properties() const {
  return {CL_GL_CONTEXT_KHR, reinterpret_cast<cl_context_properties>(handle),
          is_glx() ? CL_GLX_DISPLAY_KHR : CL_EGL_DISPLAY_KHR, reinterpret_cast<cl_context_properties>(display()), 0};
}

void GlTest::SetUp() {
  OpenClTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  gl = std::make_unique<GlContext>(GlContext::Options{});
  check(open_context(gl->properties().data()));
}

void GlTest::TearDown() {
  OpenClTest::TearDown();
  if (gl && GlContext::current()) EXPECT_EQ(glGetError(), 0U);
}

GLuint GlTest::bound_buffer() {
  GLuint name = 0;
  glGenBuffers(1, &name);
  glBindBuffer(GL_ARRAY_BUFFER, name);
  return name;
}

std::vector<int> GlTest::gl_read(GLuint buffer) {
  GLint size = 0;
  glBindBuffer(GL_COPY_READ_BUFFER, buffer);
  glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
  const GLuint copy = gl_buffer(std::vector<char>(size));
  glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_ARRAY_BUFFER, 0, 0, size);
  const auto* mapped = static_cast<int*>(glMapBufferRange(GL_ARRAY_BUFFER, 0, size, GL_MAP_READ_BIT));
  std::vector<int> items(mapped, mapped + size / sizeof(int));
  glDeleteBuffers(1, &copy);
  return items;
}

GLuint GlTest::bound_texture(GLenum target) {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(target, name);
  if (target == GL_TEXTURE_BUFFER) return name;
  glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  return name;
}

GLuint GlTest::small_texture(uint32_t texel) {
  const GLuint name = bound_texture(GL_TEXTURE_2D);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, std::vector(16, texel).data());
  return name;
}

void GlTest::draw_to(GLuint texture) {
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
}

cl_mem GlTest::share_buffer(GLuint buffer, cl_mem_flags flags) {
  cl_mem memory = keep(clCreateFromGLBuffer(context, flags, buffer, &status), clReleaseMemObject);
  check(status);
  return memory;
}

cl_mem GlTest::share_texture(GLenum target, GLuint texture, int level) {
  cl_mem memory =
      keep(clCreateFromGLTexture(context, CL_MEM_READ_WRITE, target, level, texture, &status), clReleaseMemObject);
  check(status);
  return memory;
}

cl_int GlTest::acquire(const std::vector<cl_mem>& objects, const std::vector<cl_event>& after) {
  return clEnqueueAcquireGLObjects(queue, objects.size(), objects.data(), after.size(), after.data(), nullptr);
}

cl_int GlTest::release(const std::vector<cl_mem>& objects) {
  return clEnqueueReleaseGLObjects(queue, objects.size(), objects.data(), 0, nullptr, nullptr);
}

std::vector<uint8_t> GlTest::read_image(cl_mem image) {
  std::vector<uint8_t> bytes(info<size_t>(clGetMemObjectInfo, image, CL_MEM_SIZE));
  check(clEnqueueReadImage(queue, image, CL_TRUE, kOrigin, region_of(image).data(), 0, 0, bytes.data(), 0, nullptr,
                           nullptr));
  return bytes;
}

void GlTest::write_image(cl_mem image, const std::vector<uint8_t>& bytes) {
  check(clEnqueueWriteImage(queue, image, CL_TRUE, kOrigin, region_of(image).data(), 0, 0, bytes.data(), 0, nullptr,
                            nullptr));
}

void GlTest::enqueue_increment(cl_mem buffer) {
  cl_kernel increment = compile("kernel void k(global int* items) { ++items[get_global_id(0)]; }");
  set_arguments(increment, buffer);
  check(enqueue(increment, {{info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(int)}}));
}

}  // namespace heddle::test
