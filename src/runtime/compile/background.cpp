#include "runtime/compile/background.h"

#include <pthread.h>

#include <algorithm>
#include <deque>

#include "runtime/host/cores.h"
#include "runtime/host/threads.h"
#include "support/fork.h"

namespace heddle {
namespace {

constexpr uint32_t kCoresPerTuner = 4;
constexpr uint32_t kMostCompilers = 16;  // Each may take a few hundred MiB.

/// Guarded by hold_off_fork().
struct Line {
  Need need;
  unsigned generation = fork_generation();
  std::deque<std::function<void()>> jobs;
  uint32_t threads = 0;
};

thread_local bool tunes = false;

Line& line_for(Need need) {
  static Line* lines[2] = {};
  Line*& line = lines[need == Need::Awaited ? 0 : 1];
  if (!line || line->generation != fork_generation()) line = new Line{need};
  return *line;
}

void work(Line& line) {
  for (;;) {
    auto lock = hold_off_fork();
    if (line.jobs.empty()) return void(--line.threads);
    const std::function<void()> job = std::move(line.jobs.front());
    line.jobs.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace

void compile_in_background(Need need, std::function<void()> job) {
  auto lock = hold_off_fork();
  Line& line = line_for(need);
  line.jobs.push_back(std::move(job));
  const uint32_t most = std::clamp(usable_cores() / (need == Need::Awaited ? 1 : kCoresPerTuner), 1U, kMostCompilers);
  if (line.threads >= most) return;
  ++line.threads;
  lock.unlock();
  const auto body = [](void* argument) -> void* {
    pthread_setname_np(pthread_self(), "heddle-compile");
    adopt_this_thread();
    Line& own = *static_cast<Line*>(argument);
    tunes = own.need == Need::Tuning;
    work(own);
    return nullptr;
  };
  if (!start_thread(body, &line)) work(line);
}

bool is_tuning() { return tunes; }

}  // namespace heddle
