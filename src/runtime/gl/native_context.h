#pragma once
#include <dlfcn.h>

#include <initializer_list>
#include <memory>

#include "runtime/base/error.h"

namespace heddle::gl {

/// A context of GLX or EGL that Heddle has made. It has no surface, and is current on the thread that made it until
/// that thread destroys it.
class NativeContext {
 public:
  virtual ~NativeContext() = default;
  virtual void* find_function(const char* name) const = 0;
  /// Whether a handle still names a context of the display.
  virtual bool exists(void* context) const = 0;
  /// False if the handle is certainly not an EGLImage of the display. Some drivers crash on such a one.
  virtual bool may_be_image(void* /*image*/) const { return false; }
  /// Whether this context is itself still valid: the application can terminate the display.
  virtual bool is_valid() const = 0;
  /// The context that is current on the calling thread, which may be any. NULL if there is none.
  virtual void* current() const = 0;
  /// False if destroying this as the last context of its share group might touch what the application has freed.
  virtual bool can_outlive_application() const = 0;
};

/// These join the share group of the application's `context`, and throw Error.
std::unique_ptr<NativeContext> join_glx_context(void* display, void* context);
std::unique_ptr<NativeContext> join_egl_context(void* display, void* context);
/// One that shares nothing, of the API that suits EGL images best. Throws Error.
std::unique_ptr<NativeContext> create_egl_context(void* display);

/// A library that the application must have loaded already, if its handles are real. It stays loaded.
class LoadedLibrary {
 public:
  /// Takes the first of `names` that is loaded. `code` is for every Error.
  LoadedLibrary(std::initializer_list<const char*> names, cl_int code) : code_(code) {
    for (const char* name : names)
      if (!handle_) handle_ = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    require(handle_, code, "the display is not valid: the program has not loaded {}", *names.begin());
  }

  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, name));
    require(function, code_, "the system's graphics libraries have no {}", name);
  }

 private:
  const cl_int code_;
  void* handle_ = nullptr;
};

}  // namespace heddle::gl
