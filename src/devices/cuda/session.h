#pragma once
#include <atomic>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "devices/cuda/driver.h"

namespace heddle::cuda {

/// A CUDA context of Heddle's own, so that its settings and its life do not depend on the host's use of CUDA.
class Session {
 public:
  /// Throws Error.
  explicit Session(int device);
  Session(const Session&) = delete;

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
  static void check(Result result, std::string_view action) {
    if (result != Result::kSuccess) fail(result, action);
  }

  /// These need a Scope, and throw Error.
  StreamHandle create_stream();
  void wait(StreamHandle stream);
  void wait(EventHandle event);
  /// When a finished event with timing was reached, on the clock of now().
  uint64_t time_of(EventHandle event);

  /// CUDA waits for every running kernel before it releases anything, and holds up other threads meanwhile. So this
  /// calls `release`, with the context current, once no command is under way.
  void when_idle(std::function<void()> release);
  /// Makes those calls now.
  void release_all();

  std::atomic<uint64_t> commands_under_way{0};

 private:
  [[noreturn]] static void fail(Result result, std::string_view action);

  ContextHandle context_ = nullptr;

  std::mutex releases_mutex_;  ///< Guards releases_.
  std::vector<std::function<void()>> releases_;

  std::mutex clock_mutex_;  ///< Guards what follows.
  StreamHandle clock_stream_ = nullptr;
  EventHandle clock_event_ = nullptr;
  uint64_t clock_time_ = 0;  ///< Of clock_event_.
};

/// Polls until `done`. A wait spins at first. Then it sleeps, for a small share of the time that it has taken so far.
void poll_until(const std::function<bool()>& done);

}  // namespace heddle::cuda
