// EXIF's orientation.
#include <algorithm>
#include <cstring>

#include "common/codecs.h"

namespace apps {
namespace {

/// Returns the orientation, from 1 to 8, and leaves 1 (upright) in its place. Damaged metadata counts as upright, as it
/// does in viewers. The thumbnail is unlinked, since it shows the picture as it was.
unsigned take_orientation(Bytes& exif) {
  const auto place = [&](size_t at, size_t bytes, size_t rank) {
    return at + (exif[0] == 'M' ? bytes - 1 - rank : rank);
  };
  const auto number = [&](size_t at, size_t bytes) {
    unsigned value = 0;
    for (size_t rank = 0; rank < bytes && at + bytes <= exif.size(); rank++)
      value |= unsigned{exif[place(at, bytes, rank)]} << 8 * rank;
    return value;
  };
  constexpr unsigned kOrientationTag = 0x112;
  constexpr size_t kEntryBytes = 12, kHeaderBytes = 8;
  const size_t directory = number(4, 4), end = directory + 2 + kEntryBytes * number(directory, 2);
  if (directory < kHeaderBytes) return 1;
  if (end + 4 <= exif.size()) std::fill_n(&exif[end], 4, 0);
  for (size_t entry = directory + 2; entry < std::min(end, exif.size()); entry += kEntryBytes) {
    const unsigned value = number(entry + 8, 2);
    if (number(entry, 2) != kOrientationTag || value < 1 || value > 8) continue;
    exif[place(entry + 8, 2, 0)] = 1;
    return value;
  }
  return 1;
}

/// XMP repeats the orientation, as an attribute or as an element.
void reset_xmp_orientation(std::string& xmp) {
  for (const std::string_view start : {"tiff:Orientation=\"", "tiff:Orientation='", "<tiff:Orientation>"})
    if (const size_t at = xmp.find(start); at != std::string::npos && std::isdigit(xmp[at + start.size()] & 0xFF))
      xmp[at + start.size()] = '1';
}

Image turned(const Image& image, unsigned orientation) {
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image result = transposed ? image.with_size(image.height, image.width) : image.with_size(image.width, image.height);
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

}  // namespace

void set_upright(Picture& picture) {
  Metadata& metadata = picture.metadata;
  const unsigned orientation = take_orientation(metadata.exif);
  if (orientation == 1) return;
  for (Image& image : picture.images) image = turned(image, orientation);
  if (orientation >= 5 && metadata.resolution) std::swap(metadata.resolution->x, metadata.resolution->y);
  for (Text& text : metadata.texts)
    if (text.key == kXmpKey) reset_xmp_orientation(text.value);
}

}  // namespace apps
