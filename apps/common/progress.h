#pragma once
#include <chrono>
#include <cstddef>

namespace apps {

/// Shows on standard error how far long work has come. Work that ends within a second shows nothing.
class Progress {
 public:
  Progress(const char* what, size_t total, bool visible = true);
  Progress(const Progress&) = delete;
  ~Progress();

  void update(size_t done);

 private:
  const char* what_;
  size_t total_;
  bool visible_;
  bool line_is_open_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace apps
