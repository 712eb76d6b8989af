#pragma once
#include <cstdio>
#include <span>

#include "common/image.h"

namespace apps {

Image read_png(FILE* stream);
Image read_jpeg(FILE* stream);
void write_png(const Image& image, OutputFile& file);
void write_jpeg(const Image& image, OutputFile& file);

/// Turns and mirrors `image` as the orientation in an EXIF block (from its TIFF header on) asks.
Image upright(Image image, std::span<const uint8_t> exif);

}  // namespace apps
