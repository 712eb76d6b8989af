#include "common/progress.h"

#include <unistd.h>

#include <cstdio>

namespace apps {

using namespace std::chrono_literals;

Progress::Progress(const char* what, size_t total, bool visible)
    : what_(what), total_(total), visible_(visible && total > 0), next_(std::chrono::steady_clock::now() + 1s) {}

Progress::~Progress() {
  if (line_is_open_) std::fputs("\r\033[K", stderr);
}

void Progress::update(size_t done) {
  const auto now = std::chrono::steady_clock::now();
  if (!visible_ || now < next_) return;
  line_is_open_ = isatty(STDERR_FILENO);
  std::fprintf(stderr, line_is_open_ ? "\r%s: %llu%%" : "%s: %llu%%\n", what_, done * 100ULL / total_);
  next_ = now + (line_is_open_ ? 200ms : 5000ms);  // A log gets few lines.
}

}  // namespace apps
