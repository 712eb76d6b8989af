#pragma once
#include <optional>
#include <string>
#include <vector>

#include "common/image.h"

namespace apps {

using Bytes = std::vector<uint8_t>;

/// A PNG chunk or a JPEG segment that is copied as it is.
struct Block {
  std::string kind;  ///< The chunk's type, or the one byte of the segment's marker.
  Bytes data;
};

struct Text {
  std::string key, value;
  bool is_utf8 = true;  ///< Or else Latin-1.
  std::string language, translated_key;
};

// The two keys that JPEG has a place for.
inline constexpr const char* kXmpKey = "XML:com.adobe.xmp";
inline constexpr const char* kCommentKey = "Comment";

struct Resolution {
  double x, y;
  bool per_metre;  ///< Or else only their ratio counts.
};

/// What a file says besides its pixels.
struct Metadata {
  Bytes colour_profile;
  Bytes exif;  ///< From its TIFF header on.
  std::optional<Resolution> resolution;
  std::vector<Text> texts;
  std::vector<Block> png_chunks, jpeg_segments;
};

/// How an animated PNG is played.
struct Animation {
  uint32_t plays = 0;            ///< 0 for ever.
  std::vector<uint32_t> delays;  ///< As stored, one for each frame. There may be one more image, the still one, first.
};

/// All that a file holds.
struct Picture {
  std::vector<Image> images;  ///< Whole frames of one size and format.
  Metadata metadata;
  Animation animation;
  std::vector<std::string> losses;  ///< What could not be kept, as sentences for the user.
};

/// Reads a PNG or a JPEG, upright as its EXIF data says. A palette becomes RGB or RGBA.
Picture read_picture(const std::string& path);

/// Writes `picture` in the format that the file's extension names, and commits the file. Returns the losses.
std::vector<std::string> write_picture(Picture picture, OutputFile& file);

}  // namespace apps
