#pragma once
#include <atomic>
#include <cstdint>

namespace heddle {

/// The monotonic clock, in nanoseconds.
uint64_t now();

/// Tells the core that this thread is spinning.
inline void spin_hint() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#elif defined(__arm__)
  __asm__ volatile("yield");
#elif defined(__riscv)
  __asm__ volatile(".insn i 0x0f, 0, zero, zero, 0x010");  // `pause`, which older processors take for a fence.
#endif
}

/// Spins until `ready()` or for about `nanoseconds`, and returns the last answer.
template <class Ready>
bool spin_until(uint64_t nanoseconds, Ready ready) {
  if (ready()) return true;
  for (const uint64_t deadline = now() + nanoseconds; now() < deadline;) {
    for (int i = 0; i < 8; ++i) {
      spin_hint();
      if (ready()) return true;
    }
  }
  return false;
}

/// Sleeps while `word` holds `value`, for at most `nanoseconds` if that is not zero. May return early.
void futex_wait(const std::atomic<uint32_t>& word, uint32_t value, uint64_t nanoseconds = 0);
void futex_wake(const std::atomic<uint32_t>& word);

/// For sections of a few instructions, where a trip to the kernel would cost more than the wait.
class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) contend();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  void contend();
  std::atomic<bool> held_{false};
};

}  // namespace heddle
