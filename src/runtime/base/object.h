#pragma once
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "runtime/base/opencl.h"

namespace heddle {

/// Counts the references that Ref holds. A new object has one, which Ref::adopt takes.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  void add_reference() const { references_.fetch_add(1, std::memory_order_relaxed); }
  /// For an object found in a list that its destructor leaves. False if the destructor has begun.
  bool try_add_reference() const {
    for (uint32_t count = references_.load(); count > 0;)
      if (references_.compare_exchange_weak(count, count + 1)) return true;
    return false;
  }
  void drop_reference() const {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

 private:
  mutable std::atomic<uint32_t> references_{1};
};

template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}                 // NOLINT(google-explicit-constructor)
  Ref(T* pointer) : pointer_(pointer) {  // NOLINT(google-explicit-constructor)
    if (pointer_) pointer_->add_reference();
  }
  Ref(const Ref& other) : Ref(other.pointer_) {}
  Ref(Ref&& other) noexcept : pointer_(other.leak()) {}
  template <class U>
  Ref(Ref<U> other) : pointer_(other.leak()) {}  // NOLINT(google-explicit-constructor)
  Ref& operator=(Ref other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Ref() {
    if (pointer_) pointer_->drop_reference();
  }

  static Ref adopt(T* pointer) {
    Ref result;
    result.pointer_ = pointer;
    return result;
  }
  T* leak() { return std::exchange(pointer_, nullptr); }
  T* get() const { return pointer_; }
  T* operator->() const { return pointer_; }
  T& operator*() const { return *pointer_; }
  explicit operator bool() const { return pointer_ != nullptr; }

 private:
  T* pointer_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make(Arguments&&... arguments) {
  return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

enum class Kind : uint8_t { Platform, Device, Context, Queue, Memory, Sampler, Program, Kernel, Event, CommandBuffer };
const char* name_of(Kind kind);

/// What an API handle points to. The ICD loader reads the first word.
struct Handle {
  static constexpr uint32_t kAlive = 0x4C444448;
  static constexpr uint32_t kReleased = 0x44414544;

  const void* dispatch;
  uint32_t state;
  Kind kind;
};

/// The API's table of entry points. It is set before the first object is made.
extern const void* dispatch_table;

/// The allocator writes over the start of a freed block. Keeping the handle clear of it lets most uses of a released
/// object get an error code.
struct FreeListRoom {
  std::byte unused[20];
};

/// An object that the application holds by a handle. The application's references together count as one Ref.
class Object : public Counted, private FreeListRoom, public Handle {
 public:
  explicit Object(Kind kind) : Handle{dispatch_table, kAlive, kind}, serial_(kind == Kind::Event ? 0 : next_serial()) {}
  ~Object() override { *const_cast<volatile uint32_t*>(&state) = kReleased; }

  void retain();
  /// False if the application holds no reference.
  bool release();
  cl_uint reference_count() const { return retained_.load(std::memory_order_relaxed); }

  /// Tells the object from earlier ones at its address. Events, which threads make at a great rate, have none.
  uint32_t serial() const { return serial_; }

  /// In checked mode: "2 kernels, 1 event", or nothing.
  static std::string describe_unreleased();

  static void* operator new(size_t size) { return ::operator new(size); }
  /// Checked mode keeps the memory for a long while, so that a released handle is known as such.
  static void operator delete(void* memory);

 private:
  static uint32_t next_serial();

  const uint32_t serial_;
  std::atomic<cl_uint> retained_{0};
};

class DestructorCallbacks {
 public:
  /// Last first. For the owner's destructor.
  void run() {
    for (; !callbacks_.empty(); callbacks_.pop_back()) callbacks_.back()();
  }
  void add(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

/// The handle of an object, or NULL.
template <class T>
typename T::ApiHandle wrap(const T* object) {
  return reinterpret_cast<typename T::ApiHandle>(static_cast<Handle*>(const_cast<T*>(object)));
}

}  // namespace heddle
