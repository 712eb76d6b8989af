#pragma once
#include <cstring>
#include <span>
#include <type_traits>

#include "runtime/base/context.h"
#include "runtime/base/diagnostics.h"
#include "runtime/base/error.h"
#include "runtime/base/trace.h"
#include "support/sync.h"

namespace heddle::api {

/// NULL unless `handle` is a live object of that kind.
template <class T>
T* try_unwrap(typename T::ApiHandle handle) {
  auto* header = reinterpret_cast<Handle*>(handle);
  const bool valid =
      header && header->dispatch == dispatch_table && header->state == Handle::kAlive && header->kind == T::kKind;
  return valid ? static_cast<T*>(header) : nullptr;
}

/// Throws the spec's error for a bad handle of this kind, unless `code` is another.
[[noreturn]] void refuse_handle(const void* handle, Kind wanted, cl_int code);

/// One call of an entry point.
class Call {
 public:
  explicit Call(const char* name) : name_(name), begin_(diagnostics.trace ? now() : 0) {}

  /// The first object that has a context decides whose callback hears of a failure.
  template <class T>
  T& unwrap(typename T::ApiHandle handle, cl_int code = CL_SUCCESS) {
    T* object = try_unwrap<T>(handle);
    if (!object) [[unlikely]]
      refuse_handle(handle, T::kKind, code);
    if constexpr (std::is_same_v<T, Context>) {
      if (!context_) context_ = object;
    } else if constexpr (requires { object->context(); }) {
      if (!context_) context_ = &object->context();
    }
    return *object;
  }

  /// Also checks that the object is of the same context as those before it.
  template <class T>
  T& unwrap_in_context(typename T::ApiHandle handle, cl_int code = CL_SUCCESS) {
    T& object = unwrap<T>(handle, code);
    require(&object.context() == context_, CL_INVALID_CONTEXT, "the {} belongs to another context", name_of(T::kKind));
    return object;
  }

  template <class T>
  void retain(typename T::ApiHandle handle) {
    unwrap<T>(handle).retain();
  }
  template <class T>
  void release(typename T::ApiHandle handle) {
    if (!unwrap<T>(handle).release()) refuse_handle(handle, T::kKind, CL_SUCCESS);
  }

  cl_int succeed() const {
    if (begin_) trace::api_call(name_, begin_, CL_SUCCESS);
    return CL_SUCCESS;
  }
  /// Reports the exception being handled, and returns its code.
  cl_int fail() const noexcept;

 private:
  const char* name_;
  uint64_t begin_;
  Context* context_ = nullptr;
};

/// The C boundary: whatever `body` throws becomes a code, and its reason goes to the context's callback and the log.
template <class Body>
cl_int api_call(const char* name, Body body) noexcept {
  Call call(name);
  try {
    body(call);
    return call.succeed();
  } catch (...) {
    return call.fail();
  }
}

/// Gives the application a reference.
template <class T>
auto hand_over(const Ref<T>& object) {
  object->retain();
  return wrap(object.get());
}

/// For an entry point that returns a handle or a pointer, and NULL on failure.
template <class Body>
auto api_create(const char* name, cl_int* errcode_ret, Body body) noexcept {
  std::invoke_result_t<Body, Call&> result = nullptr;
  const cl_int code = api_call(name, [&](Call& call) { result = body(call); });
  if (errcode_ret) *errcode_ret = code;
  return result;
}

/// The last three parameters of a query.
class InfoWriter {
 public:
  InfoWriter(size_t capacity, void* value, size_t* size_ret)
      : capacity_(capacity), value_(value), size_ret_(size_ret) {}

  template <class T>
  void write(std::type_identity_t<T> value) {
    write_bytes(static_cast<const void*>(&value), sizeof(T[1]));
  }
  template <class T>
  void write_array(std::span<const std::type_identity_t<T>> items) {
    write_bytes(static_cast<const void*>(items.data()), items.size_bytes());
  }
  void write_sizes(std::span<const uint64_t> sizes) {
    write_array<size_t>(std::vector<size_t>(sizes.begin(), sizes.end()));
  }
  template <class T>
  void write_handles(const std::vector<Ref<T>>& objects) {
    auto* out = static_cast<typename T::ApiHandle*>(reserve(objects.size() * sizeof(void*)));
    for (size_t i = 0; out && i < objects.size(); ++i) out[i] = wrap(objects[i].get());
  }
  void write_text(std::string_view text);
  /// Checks and reports the size, and returns the caller's buffer, which may be NULL.
  void* reserve(size_t size);

 private:
  void write_bytes(const void* bytes, size_t size);

  size_t capacity_;
  void* value_;
  size_t* size_ret_;
};

[[noreturn]] void refuse_query(cl_uint name, std::string_view subject);

/// Copies a zero-terminated list of names and values, with its zero. A name that comes twice is an error of `code`.
template <class T>
std::vector<T> copy_properties(const T* list, cl_int code) {
  std::vector<T> copy;
  for (; list && list[0] != 0; list += 2) {
    for (size_t i = 0; i < copy.size(); i += 2)
      require(copy[i] != list[0], code, "property {:#x} is given twice", list[0]);
    require(copy.size() < 256, code, "the list of properties does not end");
    copy.insert(copy.end(), list, list + 2);
  }
  if (list) copy.push_back(0);
  return copy;
}

}  // namespace heddle::api
