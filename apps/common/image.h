#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/output_file.h"

namespace apps {

inline constexpr size_t kMaxPixels = size_t{1} << 28;

/// Rows from the top, with no padding. A pixel is grey, grey and alpha, RGB, RGBA or CMYK, in the host's byte order.
struct Image {
  /// The samples start undefined, so that a damaged file which claims to be huge costs no memory.
  Image(size_t width, size_t height, int channels, int depth);

  /// In the same format. blank() is black and transparent.
  Image with_size(size_t new_width, size_t new_height) const;
  Image blank() const;

  int sample_bytes() const { return depth == 16 ? 2 : 1; }
  size_t pixel_bytes() const { return static_cast<size_t>(channels) * sample_bytes(); }
  size_t samples() const { return static_cast<size_t>(width) * height * channels; }
  size_t bytes() const { return samples() * sample_bytes(); }
  bool has_alpha() const { return channels % 2 == 0 && !is_cmyk; }
  uint8_t* row(size_t y) const { return data.get() + y * width * pixel_bytes(); }
  unsigned sample(size_t index) const {
    return depth == 16 ? reinterpret_cast<const uint16_t*>(data.get())[index] : data[index];
  }

  int width;
  int height;
  int channels;
  int depth;             ///< Bits per sample in the file. Fewer than 8 are scaled up to 8 in `data`.
  bool is_cmyk = false;  ///< As JPEG stores it: 0 is the most ink.
  std::unique_ptr<uint8_t[]> data;
};

/// The first image that read_picture() gives, with RGB for CMYK.
Image read_image(const std::string& path);

/// Fails unless the extension of `path` names a format that can hold `image`.
void check_writable(const Image& image, const std::string& path);

/// Writes `image` in the format that the file's extension names, and commits the file.
void write_image(const Image& image, OutputFile& file);

}  // namespace apps
