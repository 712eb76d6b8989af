#pragma once
#include <cstdio>
#include <span>

#include "common/picture.h"

namespace apps {

Picture read_png(FILE* stream);
Picture read_jpeg(FILE* stream);

// These return what the format cannot hold, as names.
std::vector<std::string> write_png(std::span<const Image> images, const Metadata& metadata, const Animation& animation,
                                   FILE* stream);
std::vector<std::string> write_jpeg(const Image& image, const Metadata& metadata, FILE* stream);

/// What to call a block in a message.
std::string describe_chunk(const Block& chunk);
std::string describe_segment(const Block& segment);

/// Turns and mirrors the images as the EXIF data asks, and makes the metadata say that they are upright.
void set_upright(Picture& picture);

}  // namespace apps
