#pragma once
#include <mutex>

namespace heddle {

/// A `fork` on any thread waits while this is held. Our own threads hold it around whatever a child must not find half
/// done. It does not nest.
std::unique_lock<std::mutex> hold_off_fork();

/// Grows by one in each child, which has none of its parent's other threads.
unsigned fork_generation();

/// While one exists, a child does not keep the descriptor. Nothing there would ever close it.
class ClosedOnFork {
 public:
  explicit ClosedOnFork(int descriptor);
  ClosedOnFork(const ClosedOnFork&) = delete;
  ~ClosedOnFork();

 private:
  int descriptor_;
};

}  // namespace heddle
