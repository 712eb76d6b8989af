#pragma once
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <thread>

namespace apps {

/// Where frames go. A frame is rows of 0xXXRRGGBB pixels.
class Screen {
 public:
  virtual ~Screen() = default;

  /// Returns false when the viewer has seen enough.
  virtual bool show(std::span<const uint32_t> frame) = 0;

  /// Called after the last frame.
  virtual void finish() {}
};

std::unique_ptr<Screen> open_window(int width, int height);

/// `path` is a Linux framebuffer device, or a file that holds exactly one frame of 16-bit or 32-bit pixels.
std::unique_ptr<Screen> open_framebuffer(const std::string& path, int width, int height);

std::unique_ptr<Screen> open_gif(const std::string& path, int width, int height);
std::unique_ptr<Screen> open_png(const std::string& path, int width, int height);

/// Stands in for vsync on a display that has none.
class FrameClock {
 public:
  void wait() {
    std::this_thread::sleep_until(next_);
    next_ = std::chrono::steady_clock::now() + std::chrono::microseconds(16'600);
  }

 private:
  std::chrono::steady_clock::time_point next_;
};

}  // namespace apps
