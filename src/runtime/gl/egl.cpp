#include <utility>
#include <vector>

#include "runtime/gl/native_context.h"

namespace heddle::gl {
namespace {

constexpr int kNone = 0x3038, kVersion = 0x3054, kClientType = 0x3097, kOpenGlEs = 0x30A0, kOpenGl = 0x30A2;
constexpr int kImageObject = 0x33B4, kBadParameter = 0x300C;
constexpr int kMajorVersion = 0x3098, kNoError = 0x31B3;
constexpr int kResetStrategy = 0x31BD, kResetStrategyEs = 0x3138, kLoseContextOnReset = 0x31BF;

class EglContext final : public NativeContext {
 public:
  /// `code` is for a display that is not valid.
  EglContext(void* display, cl_int code) : display_(display) {
    const LoadedLibrary egl({"libEGL.so.1"}, code);
    egl.bind(get_proc_address_, "eglGetProcAddress");
    egl.bind(query_string_, "eglQueryString");
    egl.bind(query_context_, "eglQueryContext");
    egl.bind(get_current_context_, "eglGetCurrentContext");
    egl.bind(bind_api_, "eglBindAPI");
    egl.bind(create_context_, "eglCreateContext");
    egl.bind(destroy_context_, "eglDestroyContext");
    egl.bind(make_current_, "eglMakeCurrent");
    egl.bind(release_thread_, "eglReleaseThread");
    require(display && query_string_(display, kVersion), code, "{} is not an initialised EGLDisplay", display);
  }

  ~EglContext() override {
    if (context_) destroy_context_(display_, context_);
    release_thread_();
  }

  /// 0 if `context` is not one.
  int api_of(void* context) const {
    int api = 0;
    return context && query_context_(display_, context, kClientType, &api) ? api : 0;
  }

  bool try_create(int api, void* share) {
    if (!bind_api_(api)) return false;
    // Contexts that share must agree in these two, and EGL cannot tell what the application chose.
    const int strategy = api == kOpenGl ? kResetStrategy : kResetStrategyEs;
    const std::vector<int> attempts[] = {{kMajorVersion, 3, kNone},
                                         {kMajorVersion, 3, strategy, kLoseContextOnReset, kNone},
                                         {kMajorVersion, 3, kNoError, 1, kNone}};
    for (const std::vector<int>& attributes : attempts) {
      context_ = create_context_(display_, nullptr, share, attributes.data());
      if (context_ && make_current_(display_, nullptr, nullptr, context_)) return true;
      if (context_) destroy_context_(display_, std::exchange(context_, nullptr));
    }
    return false;
  }

  void* find_function(const char* name) const override { return get_proc_address_(name); }
  bool exists(void* context) const override { return api_of(context) != 0; }
  /// Setting its debug label is the only call that checks an image and leaves it usable.
  bool may_be_image(void* image) const override {
    const auto label = reinterpret_cast<int (*)(void*, int, void*, void*)>(get_proc_address_("eglLabelObjectKHR"));
    return image && (!label || label(display_, kImageObject, image, nullptr) != kBadParameter);
  }
  bool is_valid() const override { return exists(context_); }
  void* current() const override { return get_current_context_(); }
  /// A display keeps its driver for as long as one of its contexts is current.
  bool can_outlive_application() const override { return true; }

 private:
  void* const display_;
  void* context_ = nullptr;

  void* (*get_proc_address_)(const char*);
  const char* (*query_string_)(void* display, int name);
  unsigned (*query_context_)(void* display, void* context, int name, int* value);
  void* (*get_current_context_)();
  unsigned (*bind_api_)(int);
  void* (*create_context_)(void* display, void* config, void* share, const int* attributes);
  unsigned (*destroy_context_)(void* display, void* context);
  unsigned (*make_current_)(void* display, void* draw, void* read, void* context);
  unsigned (*release_thread_)();
};

}  // namespace

std::unique_ptr<NativeContext> join_egl_context(void* display, void* context) {
  constexpr cl_int kCode = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
  auto own = std::make_unique<EglContext>(display, kCode);
  const int api = own->api_of(context);
  require(api == kOpenGl || api == kOpenGlEs, kCode, "{} is not an OpenGL context of the EGLDisplay", context);
  require(own->try_create(api, context), kCode, "EGL cannot make a context without a surface that shares with {}",
          context);
  return own;
}

std::unique_ptr<NativeContext> create_egl_context(void* display) {
  auto own = std::make_unique<EglContext>(display, CL_INVALID_VALUE);
  // OpenGL reads textures of any format directly.
  require(own->try_create(kOpenGl, nullptr) || own->try_create(kOpenGlEs, nullptr), CL_OUT_OF_RESOURCES,
          "EGL cannot make a context without a surface");
  return own;
}

}  // namespace heddle::gl
