#include "runtime/host/threads.h"

#include <pthread.h>

#include <csignal>

namespace heddle {

bool start_thread(void* (*body)(void*), void* argument) {
  constexpr size_t kStackBytes = size_t{8} << 20;  // Callbacks and native kernels run on it.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  // The host's signals are for the host's threads. A new thread inherits this mask.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&blocked, number);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  return started;
}

}  // namespace heddle
