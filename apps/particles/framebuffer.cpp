#include <fcntl.h>
#include <linux/fb.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "common/fail.h"
#include "particles/screen.h"

namespace apps {
namespace {

uint32_t pack(uint32_t value, const fb_bitfield& field) {
  return (value & 0xFF) * 0x0101 >> (16 - field.length) << field.offset;
}

class Framebuffer : public Screen {
 public:
  Framebuffer(const std::string& path, uint32_t width, uint32_t height)
      : width_(width), height_(height), descriptor_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
    struct stat status{};
    if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail("cannot open ", path, ": ", std::strerror(errno));
    S_ISREG(status.st_mode) ? describe_file(path, status.st_size) : describe_device(path);
    bytes_ = pitch_ * (mode_.yoffset + mode_.yres);
    void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    if (memory == MAP_FAILED) fail("cannot map ", path, ": ", std::strerror(errno));
    memory_ = static_cast<uint8_t*>(memory);
  }

  ~Framebuffer() override {
    munmap(memory_, bytes_);
    close(descriptor_);
  }

  /// Centres the frame on the display, and crops it if the display is smaller.
  bool show(std::span<const uint32_t> frame) override {
    uint32_t display = 0;
    if (ioctl(descriptor_, FBIO_WAITFORVSYNC, &display) != 0) clock_.wait();
    const size_t columns = std::min(width_, mode_.xres), rows = std::min(height_, mode_.yres);
    const size_t left = mode_.xoffset + (mode_.xres - columns) / 2, top = mode_.yoffset + (mode_.yres - rows) / 2;
    for (size_t y = 0; y < rows; y++) {
      const uint32_t* from = &frame[((height_ - rows) / 2 + y) * width_ + (width_ - columns) / 2];
      uint8_t* line = memory_ + (top + y) * pitch_;
      if (mode_.bits_per_pixel == 16)
        convert(from, reinterpret_cast<uint16_t*>(line) + left, columns);
      else
        convert(from, reinterpret_cast<uint32_t*>(line) + left, columns);
    }
    return true;
  }

 private:
  void describe_device(const std::string& path) {
    fb_fix_screeninfo fixed{};
    if (ioctl(descriptor_, FBIOGET_VSCREENINFO, &mode_) != 0 || ioctl(descriptor_, FBIOGET_FSCREENINFO, &fixed) != 0)
      fail(path, " is not a framebuffer device: ", std::strerror(errno));
    if (mode_.bits_per_pixel != 16 && mode_.bits_per_pixel != 32)
      fail(path, " has ", mode_.bits_per_pixel, " bits per pixel; only 16 and 32 are supported");
    pitch_ = fixed.line_length;
  }

  void describe_file(const std::string& path, size_t bytes) {
    const size_t pixels = size_t{width_} * height_;
    if (bytes != 2 * pixels && bytes != 4 * pixels)
      fail(path, " is a file of ", bytes, " bytes; to stand in for a framebuffer of ", width_, " x ", height_,
           " it needs ", 2 * pixels, " (RGB565) or ", 4 * pixels, " (32-bit)");
    const bool narrow = bytes == 2 * pixels;
    mode_.xres = width_;
    mode_.yres = height_;
    mode_.bits_per_pixel = narrow ? 16 : 32;
    mode_.red = narrow ? fb_bitfield{11, 5} : fb_bitfield{16, 8};
    mode_.green = narrow ? fb_bitfield{5, 6} : fb_bitfield{8, 8};
    mode_.blue = {0, narrow ? 5U : 8U};
    pitch_ = bytes / height_;
  }

  template <class Pixel>
  void convert(const uint32_t* from, Pixel* to, size_t count) const {
    for (size_t x = 0; x < count; x++)
      to[x] = pack(from[x] >> 16, mode_.red) | pack(from[x] >> 8, mode_.green) | pack(from[x], mode_.blue) |
              pack(0xFF, mode_.transp);
  }

  uint32_t width_, height_;
  int descriptor_;
  fb_var_screeninfo mode_{};
  size_t pitch_ = 0, bytes_ = 0;
  uint8_t* memory_ = nullptr;
  FrameClock clock_;
};

}  // namespace

std::unique_ptr<Screen> open_framebuffer(const std::string& path, int width, int height) {
  return std::make_unique<Framebuffer>(path, width, height);
}

}  // namespace apps
