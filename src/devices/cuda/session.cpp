#include "devices/cuda/session.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "devices/gpu/driver_exit.h"
#include "runtime/base/error.h"
#include "support/sync.h"

namespace heddle::cuda {
namespace {

constexpr uint64_t kSpinNanoseconds = 3'000'000;
constexpr uint64_t kLongestSleepNanoseconds = 1'000'000;
/// CUDA gives intervals as floats, so they must stay short to be exact.
constexpr uint64_t kClockLifeNanoseconds = 2'000'000'000;

/// The errors that the Driver API reference says leave the process unable to use CUDA: memory errors, and a kernel's
/// faults.
bool is_sticky(Result result) {
  const int code = static_cast<int>(result);
  return code == 214 || code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719);
}

}  // namespace

void poll_until(const std::function<bool()>& done) {
  for (const uint64_t start = now(); !done();) {
    const uint64_t waited = now() - start;
    if (waited < kSpinNanoseconds)
      spin_hint();
    else
      std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(waited / 128, kLongestSleepNanoseconds)));
  }
}

Session::Session(int device) {
  check(driver().create_context(&context_, 0, device), "be opened");
  ContextHandle popped = nullptr;
  driver().pop_context(&popped);
  gpu::prepare_for_exit();
}

void Session::when_idle(std::function<void()> release) {
  {
    const std::lock_guard lock(releases_mutex_);
    releases_.push_back(std::move(release));
  }
  if (commands_under_way == 0) release_all();
}

void Session::release_all() {
  const auto alive = gpu::delay_exit();
  std::unique_lock lock(releases_mutex_);
  const auto due = std::exchange(releases_, {});
  lock.unlock();
  if (due.empty() || !alive) return;
  const Scope scope(*this);
  for (const auto& release : due) release();
}

void Session::fail(Result result, std::string_view action) {
  throw Error(result == Result::kOutOfMemory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES,
              "the GPU cannot {}: {}{}", action, describe(result),
              is_sticky(result) ? ". A kernel has faulted, and CUDA stays unusable until the process ends. "
                                  "`heddle exec --check` on the CPU device shows where"
                                : "");
}

StreamHandle Session::create_stream() {
  StreamHandle stream = nullptr;
  check(driver().create_stream(&stream, kNonBlockingStream), "create a stream");
  return stream;
}

void Session::wait(StreamHandle stream) {
  Result result{};
  poll_until([&] { return (result = driver().query_stream(stream)) != Result::kNotReady; });
  check(result, "finish its work");
}

void Session::wait(EventHandle event) {
  Result result{};
  poll_until([&] { return (result = driver().query_event(event)) != Result::kNotReady; });
  check(result, "finish its work");
}

uint64_t Session::time_of(EventHandle event) {
  const std::lock_guard lock(clock_mutex_);
  if (!clock_stream_) clock_stream_ = create_stream();
  if (!clock_event_) check(driver().create_event(&clock_event_, 0), "create an event");
  if (clock_time_ == 0 || now() - clock_time_ > kClockLifeNanoseconds) {
    check(driver().record_event(clock_event_, clock_stream_), "read its clock");
    wait(clock_event_);
    clock_time_ = now();
  }
  float milliseconds = 0;
  check(driver().elapsed_milliseconds(&milliseconds, clock_event_, event), "read its clock");
  return clock_time_ + static_cast<int64_t>(milliseconds * 1e6);
}

}  // namespace heddle::cuda
