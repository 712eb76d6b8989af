#pragma once
#include <png.h>

#include <span>

#include "common/picture.h"

namespace apps {

[[noreturn]] void on_png_error(png_structp png, const char* message);

/// For libpng's input and output callbacks: adds `data` to `chunks` if it is the body of a chunk of one of `kinds`.
void keep_chunks(png_structp png, std::span<const uint8_t> data, std::initializer_list<std::string_view> kinds,
                 std::vector<Block>& chunks);

/// Writes to a file, or else to `bytes`.
struct PngWriter {
  explicit PngWriter(FILE* stream = nullptr);
  PngWriter(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png, &info); }

  void write(const Block& chunk) const;

  png_structp png;
  png_infop info;
  Bytes bytes;
  std::vector<Block> pixel_chunks;  ///< The IDAT among `bytes`.
};

}  // namespace apps
