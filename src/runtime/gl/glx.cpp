#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/gl/native_context.h"

namespace heddle::gl {
namespace {

constexpr cl_int kCode = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
constexpr int kScreen = 0x800C, kMajorVersion = 0x2091, kMinorVersion = 0x2092, kProfileMask = 0x9126, kCoreProfile = 1,
              kCompatibilityProfile = 2;
constexpr int kResetStrategy = 0x8256, kLoseContextOnReset = 0x8252, kNoError = 0x31B3;
constexpr int kErrorCodes = 256;
constexpr size_t kPublicDisplayBytes = 256;  ///< Of Xlib's Display, to beyond its name.

/// Xlib cannot tell a Display from any other pointer, so this is all that can be checked.
bool is_readable(const void* address, size_t size) {
  std::string copy(size, '\0');
  const iovec to{copy.data(), size}, from{const_cast<void*>(address), size};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) >= 0 || errno != EFAULT;
}

/// GLX and Xlib, and Heddle's own connections. The application's may be in use on any thread, and without locks.
struct Glx {
  Glx() {
    const LoadedLibrary glx({"libGLX.so.0", "libGL.so.1"}, kCode), xlib({"libX11.so.6"}, kCode);
    glx.bind(get_proc_address, "glXGetProcAddressARB");
    glx.bind(query_context, "glXQueryContext");
    glx.bind(get_current_context, "glXGetCurrentContext");
    glx.bind(choose_config, "glXChooseFBConfig");
    glx.bind(destroy_context, "glXDestroyContext");
    glx.bind(make_current, "glXMakeContextCurrent");
    xlib.bind(display_name, "XDisplayString");
    xlib.bind(open_display, "XOpenDisplay");
    xlib.bind(filter_error, "XESetWireToError");
    xlib.bind(free, "XFree");
    create_context = reinterpret_cast<decltype(create_context)>(get_proc_address("glXCreateContextAttribsARB"));
    require(create_context, kCode, "GLX has no glXCreateContextAttribsARB");
  }

  static Glx& get() {
    static auto* const glx = new Glx;
    return *glx;
  }

  /// To the server of the application's display. It stays open: the share group may come to hold its resources.
  void* connect(void* application_display) {
    const char* name = is_readable(application_display, kPublicDisplayBytes) ? display_name(application_display) : "";
    require(is_readable(name, 1) && name && *name, kCode, "{} is not an X display", application_display);
    void*& display = connections[name];
    if (display) return display;
    display = open_display(name);
    require(display, kCode, "cannot connect to the X display '{}'", name);
    // The error handler belongs to the whole process, and by default ends it. This keeps our errors from it.
    for (int code = 1; code < kErrorCodes; ++code) filter_error(display, code, [](void*, void*, void*) { return 0; });
    return display;
  }

  void* (*get_proc_address)(const char*);
  int (*query_context)(void* display, void* context, int name, int* value);
  void* (*get_current_context)();
  void** (*choose_config)(void* display, int screen, const int* attributes, int* count);
  void* (*create_context)(void* display, void* config, void* share, int direct, const int* attributes);
  void (*destroy_context)(void* display, void* context);
  int (*make_current)(void* display, unsigned long draw, unsigned long read, void* context);
  const char* (*display_name)(void* display);
  void* (*open_display)(const char* name);
  void* (*filter_error)(void* display, int code, int (*keep)(void*, void*, void*));
  int (*free)(void*);

  std::mutex mutex;  ///< Guards the connections, and every call that takes one.
  std::map<std::string, void*> connections;
};

class GlxContext final : public NativeContext {
 public:
  GlxContext(void* application_display, void* share) {
    const std::lock_guard lock(glx_.mutex);
    display_ = glx_.connect(application_display);
    const int screen = screen_of(share);
    require(screen >= 0, kCode, "{} is not a GLX context", share);
    int count = 0;
    const int any[] = {0};
    const std::unique_ptr<void*, int (*)(void*)> configs(glx_.choose_config(display_, screen, any, &count), glx_.free);
    // Contexts that share must agree in the last two, and GLX cannot tell what the application chose.
    const std::vector<int> choices[] = {{0}, {kResetStrategy, kLoseContextOnReset, 0}, {kNoError, 1, 0}};
    for (const int profile : {kCompatibilityProfile, kCoreProfile}) {
      for (std::vector<int> attributes : choices) {
        attributes.insert(attributes.begin(), {kMajorVersion, 3, kMinorVersion, 2, kProfileMask, profile});
        context_ = count > 0 ? glx_.create_context(display_, *configs, share, 1, attributes.data()) : nullptr;
        if (context_ && glx_.make_current(display_, 0, 0, context_)) return;
        if (context_) glx_.destroy_context(display_, context_);
      }
    }
    throw Error(kCode, "GLX cannot make a direct OpenGL 3.2 context that shares with {}", share);
  }

  ~GlxContext() override {
    const std::lock_guard lock(glx_.mutex);
    glx_.make_current(display_, 0, 0, nullptr);
    glx_.destroy_context(display_, context_);
  }

  void* find_function(const char* name) const override { return glx_.get_proc_address(name); }
  bool exists(void* context) const override {
    const std::lock_guard lock(glx_.mutex);
    return screen_of(context) >= 0;
  }
  bool is_valid() const override { return true; }
  void* current() const override { return glx_.get_current_context(); }
  /// Closing the application's display frees the driver that its objects point to.
  bool can_outlive_application() const override { return false; }

 private:
  /// Negative if `context` is not one.
  int screen_of(void* context) const {
    int screen = -1;
    return context && glx_.query_context(display_, context, kScreen, &screen) == 0 ? screen : -1;
  }

  Glx& glx_ = Glx::get();
  void* display_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace

std::unique_ptr<NativeContext> join_glx_context(void* display, void* context) {
  return std::make_unique<GlxContext>(display, context);
}

}  // namespace heddle::gl
