#include "common/image.h"

#include <algorithm>
#include <cstring>

#include "common/codecs.h"
#include "common/command_line.h"
#include "common/fail.h"

namespace apps {
namespace {

/// 1 to 8, where 1 is upright. Damaged metadata counts as upright, as it does in viewers.
unsigned exif_orientation(std::span<const uint8_t> exif) {
  const auto number = [&](size_t at, size_t bytes) {
    unsigned value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= exif.size(); i++)
      value = value << 8 | exif[at + (exif[0] == 'M' ? i : bytes - 1 - i)];
    return value;
  };
  constexpr unsigned kOrientationTag = 0x112;
  const size_t directory = number(4, 4);
  for (size_t i = 0; i < std::min<size_t>(number(directory, 2), exif.size() / 12); i++) {
    const size_t entry = directory + 2 + 12 * i;
    const unsigned value = number(entry + 8, 2);
    if (number(entry, 2) == kOrientationTag && value >= 1 && value <= 8) return value;
  }
  return 1;
}

}  // namespace

Image::Image(size_t width, size_t height, int channels, int depth)
    : width(static_cast<int>(width)), height(static_cast<int>(height)), channels(channels), depth(depth) {
  if (width * height > kMaxPixels)
    fail("the image is too large: ", width, " x ", height, " is over the limit of ", kMaxPixels, " pixels");
  data = std::make_unique_for_overwrite<uint8_t[]>(bytes());
}

Image upright(Image image, std::span<const uint8_t> exif) {
  const unsigned orientation = exif_orientation(exif);
  if (orientation == 1) return image;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image result(transposed ? image.height : image.width, transposed ? image.width : image.height, image.channels,
               image.depth);
  result.colour_profile = std::move(image.colour_profile);
  const size_t size = image.pixel_bytes();
  for (int y = 0; y < result.height; y++) {
    for (int x = 0; x < result.width; x++) {
      int u = transposed ? y : x, v = transposed ? x : y;
      if (from_right) u = image.width - 1 - u;
      if (from_bottom) v = image.height - 1 - v;
      std::memcpy(result.row(y) + x * size, image.row(v) + u * size, size);
    }
  }
  return result;
}

Image read_image(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(path.c_str(), "rb"), std::fclose);
  try {
    if (!stream) fail(std::strerror(errno));
    const int first = std::fgetc(stream.get());
    if (first == EOF) fail(std::ferror(stream.get()) ? std::strerror(errno) : "the file is empty");
    std::ungetc(first, stream.get());
    if (first == 0x89) return read_png(stream.get());
    if (first == 0xFF) return read_jpeg(stream.get());
    fail("it is neither a PNG nor a JPEG file");
  } catch (const std::runtime_error& error) {
    fail("cannot read ", path, ": ", error.what());
  }
}

void check_writable(const Image& image, const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".png") return;
  if (extension != ".jpg" && extension != ".jpeg") fail("cannot write ", path, ": the name must end in .png or .jpg");
  if (image.has_alpha()) fail("cannot write ", path, ": JPEG cannot hold the image's alpha channel; use .png");
  if (image.depth == 16) fail("cannot write ", path, ": JPEG cannot hold 16-bit samples; use .png");
}

void write_image(const Image& image, OutputFile& file) {
  check_writable(image, file.path());
  try {
    extension_of(file.path()) == ".png" ? write_png(image, file) : write_jpeg(image, file);
  } catch (const std::runtime_error& error) {
    fail("cannot write ", file.path(), ": ", std::ferror(file.stream()) ? std::strerror(errno) : error.what());
  }
  file.commit();
}

}  // namespace apps
