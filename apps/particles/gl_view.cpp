#include "particles/gl_view.h"

#include "common/fail.h"

#ifdef WITH_SDL
#define GL_GLEXT_PROTOTYPES
#include <SDL.h>
#include <SDL_opengl.h>
#include <dlfcn.h>

#include <algorithm>

#include "particles/screen.h"
#include "particles/sdl.h"

// SDL loads OpenGL, so the program starts where there is none.
#define GL(function) reinterpret_cast<decltype(&(function))>(SDL_GL_GetProcAddress(#function))

namespace apps {
namespace {

// A point lands in the middle of the pixel that particles.cl rounds to. Row 0 is the top one, as in a frame.
constexpr const char* kVertexShader = R"(#version 330
layout(location = 0) in vec2 position;
layout(location = 1) in vec4 bgra;
uniform vec2 screen;
flat out vec4 colour;
void main() {
  gl_Position = vec4((floor(position + 0.5) + 0.5) / screen * 2 - 1, 0, 1);
  colour = bgra.bgra;
})";

constexpr const char* kFragmentShader = R"(#version 330
flat in vec4 colour;
out vec4 pixel;
void main() { pixel = colour; })";

/// Calls a function of GLX or EGL that returns a handle. Gives 0 if SDL has not loaded the library.
cl_context_properties current_handle(const char* library, const char* function) {
  void* loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return loaded ? reinterpret_cast<cl_context_properties>(reinterpret_cast<void* (*)()>(dlsym(loaded, function))()) : 0;
}

class SdlView final : public GlView {
 public:
  SdlView(Output output, int width, int height, const Swarm& swarm)
      : width_(width), height_(height), count_(static_cast<GLsizei>(swarm.particles.size())) {
    open_context(output);
    use_shaders();
    GLuint vertex_array = 0, picture = 0;
    GL(glGenVertexArrays)(1, &vertex_array);
    GL(glBindVertexArray)(vertex_array);
    particles_ = add_attribute(0, std::span(swarm.particles), 2, GL_FLOAT);
    add_attribute(1, std::span(swarm.colours), 4, GL_UNSIGNED_BYTE);

    GL(glGenRenderbuffers)(1, &picture);
    GL(glBindRenderbuffer)(GL_RENDERBUFFER, picture);
    GL(glRenderbufferStorage)(GL_RENDERBUFFER, GL_RGBA8, width, height);
    GL(glGenFramebuffers)(1, &framebuffer_);
    GL(glBindFramebuffer)(GL_FRAMEBUFFER, framebuffer_);
    GL(glFramebufferRenderbuffer)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, picture);
    GL(glViewport)(0, 0, width, height);
    GL(glFinish)();
    if (const GLenum error = GL(glGetError)()) fail("OpenGL cannot hold the particles and the screen: error ", error);
  }

  ~SdlView() override {
    SDL_GL_DeleteContext(context_);
    SDL_DestroyWindow(window_);
    SDL_Quit();
  }

  SharedVertices vertices() const override {
    if (const cl_context_properties egl = current_handle("libEGL.so.1", "eglGetCurrentContext"))
      return {particles_, egl, CL_EGL_DISPLAY_KHR, current_handle("libEGL.so.1", "eglGetCurrentDisplay")};
    return {particles_, current_handle("libGL.so.1", "glXGetCurrentContext"), CL_GLX_DISPLAY_KHR,
            current_handle("libGL.so.1", "glXGetCurrentDisplay")};
  }

  void draw() override {
    GL(glBindFramebuffer)(GL_FRAMEBUFFER, framebuffer_);
    GL(glClear)(GL_COLOR_BUFFER_BIT);
    GL(glDrawArrays)(GL_POINTS, 0, count_);
    GL(glFinish)();
  }

  void read(std::span<uint32_t> frame) override {
    GL(glReadPixels)(0, 0, width_, height_, GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV, frame.data());
  }

  bool present() override {
    int width = 0, height = 0;
    SDL_GL_GetDrawableSize(window_, &width, &height);
    const double scale = std::min(1.0 * width / width_, 1.0 * height / height_);
    const int left = static_cast<int>((width - scale * width_) / 2),
              bottom = static_cast<int>((height - scale * height_) / 2);
    GL(glBindFramebuffer)(GL_DRAW_FRAMEBUFFER, 0);
    GL(glClear)(GL_COLOR_BUFFER_BIT);
    GL(glBlitFramebuffer)(0, 0, width_, height_, left, height - bottom, width - left, bottom, GL_COLOR_BUFFER_BIT,
                          GL_NEAREST);
    SDL_GL_SwapWindow(window_);
    clock_.wait();
    return window_stays_open();
  }

 private:
  void open_context(Output output) {
    if (output == Output::Window) {
      open_display();
    } else {
      if (!SDL_getenv("DISPLAY") && !SDL_getenv("WAYLAND_DISPLAY")) SDL_SetHint(SDL_HINT_VIDEODRIVER, "offscreen");
      if (SDL_Init(SDL_INIT_VIDEO) != 0) fail("cannot start OpenGL: ", SDL_GetError());
    }
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    window_ =
        SDL_CreateWindow("Heddle particles", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width_, height_,
                         SDL_WINDOW_OPENGL | (output == Output::Window ? SDL_WINDOW_RESIZABLE : SDL_WINDOW_HIDDEN));
    context_ = window_ ? SDL_GL_CreateContext(window_) : nullptr;
    if (!context_) fail("cannot start OpenGL 3.3: ", SDL_GetError());
  }

  void use_shaders() const {
    const GLuint program = GL(glCreateProgram)();
    for (const auto& [stage, source] :
         {std::pair{GL_VERTEX_SHADER, kVertexShader}, {GL_FRAGMENT_SHADER, kFragmentShader}}) {
      const GLuint shader = GL(glCreateShader)(stage);
      GL(glShaderSource)(shader, 1, &source, nullptr);
      GL(glCompileShader)(shader);
      GL(glAttachShader)(program, shader);
    }
    GL(glLinkProgram)(program);
    GL(glUseProgram)(program);
    GL(glUniform2f)(GL(glGetUniformLocation)(program, "screen"), static_cast<float>(width_),
                    static_cast<float>(height_));
  }

  /// The attribute is the first `components` of each item. Returns its new buffer.
  template <class Item>
  static GLuint add_attribute(GLuint index, std::span<const Item> items, GLint components, GLenum type) {
    GLuint buffer = 0;
    GL(glGenBuffers)(1, &buffer);
    GL(glBindBuffer)(GL_ARRAY_BUFFER, buffer);
    GL(glBufferData)(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(items.size_bytes()), items.data(), GL_DYNAMIC_DRAW);
    GL(glVertexAttribPointer)(index, components, type, GL_TRUE, sizeof(Item), nullptr);
    GL(glEnableVertexAttribArray)(index);
    return buffer;
  }

  const int width_, height_;
  const GLsizei count_;
  SDL_Window* window_ = nullptr;
  SDL_GLContext context_ = nullptr;  ///< It owns every GL object.
  GLuint particles_ = 0, framebuffer_ = 0;
  FrameClock clock_;
};

}  // namespace

std::unique_ptr<GlView> GlView::open(Output output, int width, int height, const Swarm& swarm) {
  return std::make_unique<SdlView>(output, width, height, swarm);
}

}  // namespace apps

#else

std::unique_ptr<apps::GlView> apps::GlView::open(Output /*output*/, int /*width*/, int /*height*/,
                                                 const Swarm& /*swarm*/) {
  fail("this build cannot draw with OpenGL");
}

#endif
