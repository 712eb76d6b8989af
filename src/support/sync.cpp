#include "support/sync.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace heddle {

constexpr uint64_t kSecond = 1'000'000'000;

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

void futex_wait(const std::atomic<uint32_t>& word, uint32_t value, uint64_t nanoseconds) {
  // This call takes two longs, also where a 32-bit system's `timespec` has grown.
  const long limit[] = {static_cast<long>(nanoseconds / kSecond), static_cast<long>(nanoseconds % kSecond)};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nanoseconds ? limit : nullptr);
}

void futex_wake(const std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

void SpinLock::contend() {
  for (int tries = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);) {
    // The holder may have lost its core, and a yield does not help one of lower priority.
    if (tries == 220) {
      usleep(50);
    } else if (++tries > 200) {
      sched_yield();
    } else {
      spin_hint();
    }
  }
}

}  // namespace heddle
