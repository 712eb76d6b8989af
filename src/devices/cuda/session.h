#pragma once
#include <atomic>
#include <functional>
#include <mutex>
#include <string_view>

#include "devices/cuda/driver.h"

namespace heddle::cuda {

/// A CUDA context of Heddle's own, so that a kernel's fault is not the host's, should it use CUDA too. Whatever lives
/// in the context holds a shared_ptr to this.
class Session {
 public:
  /// Throws Error.
  explicit Session(int device);
  Session(const Session&) = delete;
  ~Session();

  /// Makes the context current on this thread, and afterwards restores the host's.
  class Scope {
   public:
    explicit Scope(const Session& session) { driver().push_context(session.context_); }
    Scope(const Scope&) = delete;
    ~Scope() {
      ContextHandle popped = nullptr;
      driver().pop_context(&popped);
    }
  };

  /// Throws Error unless `result` is success. `action` completes "the GPU cannot".
  void check(Result result, std::string_view action) {
    if (result != Result::kSuccess) fail(result, action);
  }

  /// After a kernel's fault CUDA refuses everything in the context.
  bool is_lost() const { return lost_.load(std::memory_order_relaxed); }

  /// These need a Scope, and throw Error.
  StreamHandle create_stream();
  void wait(StreamHandle stream);
  void wait(EventHandle event);
  /// When a finished event with timing was reached, on the clock of now().
  uint64_t time_of(EventHandle event);

 private:
  [[noreturn]] void fail(Result result, std::string_view action);

  ContextHandle context_ = nullptr;
  std::atomic<bool> lost_{false};

  std::mutex clock_mutex_;  ///< Guards what follows.
  StreamHandle clock_stream_ = nullptr;
  EventHandle clock_event_ = nullptr;
  uint64_t clock_time_ = 0;  ///< Of clock_event_.
};

/// Polls until `done`. A wait spins at first. Then it sleeps, for a small share of the time that it has taken so far.
void poll_until(const std::function<bool()>& done);

}  // namespace heddle::cuda
