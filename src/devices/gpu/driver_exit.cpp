#include "devices/gpu/driver_exit.h"

#include <unistd.h>

#include <atomic>
#include <bit>
#include <cstdlib>
#include <mutex>

#include "runtime/base/error.h"
#include "runtime/commands/event.h"
#include "runtime/compile/background.h"

namespace heddle::gpu {
namespace {

struct State {
  const pid_t owner = getpid();
  std::shared_mutex driver, compiler;
  std::atomic<bool> is_leaving{false};
  std::atomic<uint64_t> compilations{0};
};

State& state() {
  static auto* const state = new State;
  return *state;
}

void wait_for_holders(std::shared_mutex& mutex) {
  // A forked child has none of the threads that may hold it.
  if (getpid() == state().owner) const std::lock_guard lock(mutex);
}

void stop_tuning() {
  state().is_leaving = true;
  wait_for_holders(state().compiler);
}

/// `exit` destroys its own thread's variables before it runs any handler, and the main thread's end only then.
void watch_main_thread() {
  struct Watch {
    ~Watch() { stop_tuning(); }
  };
  if (gettid() == getpid()) thread_local const Watch watch;
}

}  // namespace

void prepare_for_exit() {
  state();
  watch_main_thread();
  // Handlers run in reverse order.
  std::atexit([] {
    note_process_ending();
    wait_for_holders(state().driver);
  });
}

std::shared_lock<std::shared_mutex> delay_exit() {
  if (is_process_ending()) return {};
  std::shared_lock lock(state().driver);
  if (is_process_ending()) lock.unlock();
  return lock;
}

DriverCompilation::DriverCompilation() : compiler_(state().compiler), driver_(delay_exit()) {
  // The program's own exit handlers may still launch kernels.
  require(driver_.owns_lock() && !(state().is_leaving && is_tuning()), CL_OUT_OF_RESOURCES, "the process is ending");
}

DriverCompilation::~DriverCompilation() {
  // For when the main thread is not watched, or is not the one that leaves.
  if (std::has_single_bit(++state().compilations)) std::atexit(stop_tuning);
}

}  // namespace heddle::gpu
