#pragma once
#include <pthread.h>

namespace heddle {

/// This thread's own T, made on first use and destroyed when the thread ends. Unlike a thread_local object it outlives
/// exit(), after which the host's exit handlers may still call.
template <class T>
T& per_thread() {
  static thread_local T* own = nullptr;
  if (own) [[likely]]
    return *own;
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* value) {
      own = nullptr;
      delete static_cast<T*>(value);
    });
    return created;
  }();
  own = new T;
  pthread_setspecific(key, own);
  return *own;
}

}  // namespace heddle
