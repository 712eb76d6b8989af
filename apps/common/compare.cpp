#include "common/compare.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "common/fail.h"

namespace apps {
namespace {

/// The best of at least three runs, and of as many as fit in half a second.
double best_milliseconds(const std::function<void()>& run) {
  double best = 1e300, total = 0;
  for (int round = 0; round < 3 || (round < 200 && total < 500); round++) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const double time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    best = std::min(best, time);
    total += time;
  }
  return best;
}

}  // namespace

void compare(const std::function<void()>& c_loop, const std::function<Contender(const cl::Device&)>& prepare,
             const cl::Device& subject) {
  std::printf("%10s %9s  %-7s %s\n", "best ms", "speed-up", "result", "device (data already on it)");
  std::fflush(stdout);
  const double baseline = best_milliseconds(c_loop);
  std::printf("%10.3f %8.2fx  %-7s %s\n", baseline, 1.0, "", "plain C loop, one core");
  bool subject_is_right = true;
  for (const cl::Device& device : all_devices()) {
    std::fflush(stdout);
    bool right = false;
    try {
      const Contender contender = prepare(device);
      contender.run();
      right = contender.is_right();
      const double time = best_milliseconds(contender.run);
      std::printf("%10.3f %8.2fx  %-7s %s\n", time, baseline / time, right ? "ok" : "WRONG", label_of(device).c_str());
    } catch (const cl::Error& error) {
      std::printf("%10s %9s  %-7s %s: %s\n", "-", "-", "FAILED", label_of(device).c_str(), describe(error).c_str());
    }
    if (device() == subject()) subject_is_right = right;
  }
  if (!subject_is_right) fail("the result of ", label_of(subject), " differs from the C loop's");
}

}  // namespace apps
