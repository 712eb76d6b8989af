#pragma once
#include <sched.h>

#include <cstdint>

namespace heddle {

/// Room for 8192 cores.
struct CoreSet {
  cpu_set_t sets[8] = {};

  static CoreSet of(pid_t thread);
  uint64_t count() const;
};

/// Has a thread wake on another core than its waker's. Linux often picks that one, above all in a virtual machine,
/// where an idle core looks taken. The two then share it for milliseconds, which is all of a usual launch.
class CoreDetour {
 public:
  /// For the waker, while `thread` sleeps.
  void begin(pid_t thread);
  /// For that thread, once it runs. It has all its cores again.
  void end();

 private:
  CoreSet usual_;
  bool is_on_ = false;
};

/// How many threads this process should keep busy: HEDDLE_THREADS, or else its share of the cores that the affinity
/// mask and the cgroup quota allow.
uint32_t usable_cores();

/// Lets this thread run on all of the process's cores, though the thread that started it may be pinned to one.
void use_all_cores();

/// The machine's memory, or the cgroup's limit if that is lower.
uint64_t usable_memory();

}  // namespace heddle
