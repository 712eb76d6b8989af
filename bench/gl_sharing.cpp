// Times sharing with OpenGL, through EGL, against copying through the host. Each figure is a median. The argument is
// `cpu` (Mesa with no display; the default) or `gpu` (the first EGL device).
//   g++ -O1 gl_sharing.cpp -o gl_sharing -lOpenCL -lEGL -lOpenGL
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>

namespace {

constexpr int kRounds = 41;

constexpr const char* kSource = R"(
kernel void touch(global uint* words) { ++words[0]; }
kernel void brighten(read_only image2d_t from, write_only image2d_t to) {
  int2 place = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, place, read_imagef(from, place) + 1 / 255.0f);
})";

template <class Action>
double milliseconds(Action action) {
  std::vector<double> times;
  for (int round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    action();
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[kRounds / 2];
}

cl::Context open_contexts(bool gpu) {
  EGLDeviceEXT card = nullptr;
  EGLint count = 0;
  if (gpu) reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"))(1, &card, &count);
  EGLDisplay display =
      eglGetPlatformDisplay(gpu ? EGL_PLATFORM_DEVICE_EXT : EGL_PLATFORM_SURFACELESS_MESA, card, nullptr);
  eglInitialize(display, nullptr, nullptr);
  eglBindAPI(EGL_OPENGL_API);
  EGLContext gl = eglCreateContext(display, nullptr, nullptr, nullptr);
  if (!eglMakeCurrent(display, nullptr, nullptr, gl)) throw std::runtime_error("there is no OpenGL context");
  std::printf("OpenGL: %s\n", glGetString(GL_RENDERER));
  const auto property = [](void* handle) { return reinterpret_cast<cl_context_properties>(handle); };
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              property(cl::Platform::getDefault()()),
                                              CL_GL_CONTEXT_KHR,
                                              property(gl),
                                              CL_EGL_DISPLAY_KHR,
                                              property(display),
                                              0};
  return {static_cast<cl_device_type>(gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU), properties};
}

/// A kernel that may write runs in between, so the release has a change to hand back.
void time_buffer(const cl::Context& context, cl::CommandQueue& queue, const cl::Program& program) {
  std::vector<cl_uint> words((64 << 20) / sizeof(cl_uint));
  const auto bytes = static_cast<GLsizeiptr>(words.size() * sizeof(cl_uint));
  GLuint name = 0;
  glGenBuffers(1, &name);
  glBindBuffer(GL_ARRAY_BUFFER, name);
  glBufferData(GL_ARRAY_BUFFER, bytes, words.data(), GL_DYNAMIC_DRAW);
  const std::vector<cl::Memory> objects{cl::BufferGL(context, CL_MEM_READ_WRITE, name)};
  cl::Kernel touch(program, "touch");
  touch.setArg(0, objects[0]);
  const double shared = milliseconds([&] {
    queue.enqueueAcquireGLObjects(&objects);
    queue.enqueueNDRangeKernel(touch, cl::NullRange, 1);
    queue.enqueueReleaseGLObjects(&objects);
    queue.finish();
  });
  const double copied = milliseconds([&] { glGetBufferSubData(GL_ARRAY_BUFFER, 0, bytes, words.data()); });
  if (words[0] != kRounds) throw std::runtime_error("the buffer is wrong");
  std::printf("64 MiB buffer: acquire and release %.3f ms, one copy %.3f ms, ratio %.1f\n", shared, copied,
              copied / shared);
}

/// A round takes a texture from OpenGL, changes every texel and gives it back.
void time_texture(const cl::Context& context, cl::CommandQueue& queue, const cl::Program& program) {
  constexpr size_t kWidth = 1920, kHeight = 1080;
  const cl::array<size_t, 3> origin{}, region{kWidth, kHeight, 1};
  std::vector<uint8_t> texels(kWidth * kHeight * 4);
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, kWidth, kHeight, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
  const cl::ImageGL texture(context, CL_MEM_READ_WRITE, GL_TEXTURE_2D, 0, name);
  const std::vector<cl::Memory> objects{texture};
  const cl::ImageFormat format(CL_RGBA, CL_UNORM_INT8);
  const cl::Image2D from(context, CL_MEM_READ_ONLY, format, kWidth, kHeight),
      to(context, CL_MEM_WRITE_ONLY, format, kWidth, kHeight);
  cl::Kernel brighten(program, "brighten");
  brighten.setArg(0, from);
  brighten.setArg(1, to);
  const double copied = milliseconds([&] {
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    queue.enqueueWriteImage(from, CL_FALSE, origin, region, 0, 0, texels.data());
    queue.enqueueNDRangeKernel(brighten, cl::NullRange, {kWidth, kHeight});
    queue.enqueueReadImage(to, CL_TRUE, origin, region, 0, 0, texels.data());
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, kWidth, kHeight, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    glFinish();
  });
  brighten.setArg(1, texture);
  const double shared = milliseconds([&] {
    queue.enqueueAcquireGLObjects(&objects);
    queue.enqueueCopyImage(texture, from, origin, origin, region);
    queue.enqueueNDRangeKernel(brighten, cl::NullRange, {kWidth, kHeight});
    queue.enqueueReleaseGLObjects(&objects);
    queue.finish();
    glFinish();
  });
  glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
  if (static_cast<size_t>(std::count(texels.begin(), texels.end(), 2 * kRounds)) != texels.size())
    throw std::runtime_error("the texture is wrong");
  std::printf("1080p texture: shared %.3f ms, through the host %.3f ms, ratio %.1f\n", shared, copied, copied / shared);
}

}  // namespace

int main(int argc, char** argv) try {
  const cl::Context context = open_contexts(argc > 1 && std::strcmp(argv[1], "gpu") == 0);
  cl::CommandQueue queue(context);
  const cl::Program program(context, kSource, true);
  time_buffer(context, queue, program);
  time_texture(context, queue, program);
} catch (const std::exception& error) {
  return std::fprintf(stderr, "%s\n", error.what()), 1;
}
