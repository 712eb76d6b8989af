#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
// jpeglib.h needs FILE first.
#include <jerror.h>
#include <jpeglib.h>

#include "common/codecs.h"
#include "common/fail.h"

namespace apps {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;
constexpr int kAdobeMarker = JPEG_APP0 + 14;
constexpr size_t kMostSegmentBytes = 65533;
constexpr double kInchesPerMetre = 1 / 0.0254;

// What a segment starts with.
using namespace std::string_view_literals;
constexpr std::string_view kExifLabel = "Exif\0\0"sv, kXmpLabel = "http://ns.adobe.com/xap/1.0/\0"sv;

constexpr int kQuality = 95;

[[noreturn]] void on_error(j_common_ptr codec) {
  char message[JMSG_LENGTH_MAX];
  codec->err->format_message(codec, message);
  fail(message);
}

/// libjpeg fills in missing pixels with grey and only warns. Warnings about metadata are harmless.
void on_message(j_common_ptr codec, int /*level*/) {
  const int code = codec->err->msg_code;
  if (code == JWRN_JPEG_EOF) fail("the JPEG file is truncated");
  if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) on_error(codec);
}

template <class State>
struct Codec : State {
  Codec() : State{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  Codec(const Codec&) = delete;
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }

  jpeg_error_mgr errors{};
};

void read_segment(const jpeg_marker_struct& segment, Picture& picture) {
  Metadata& metadata = picture.metadata;
  const std::string_view data(reinterpret_cast<const char*>(segment.data), segment.data_length);
  const auto is = [&](int marker, std::string_view label) {
    return segment.marker == marker && data.starts_with(label);
  };
  // libjpeg reads and writes these itself. JFXX is a thumbnail of the picture as it was.
  if (is(JPEG_APP0, "JFIF") || is(JPEG_APP0, "JFXX") || is(kProfileMarker, "ICC_PROFILE") || is(kAdobeMarker, "Adobe"))
    return;
  if (is(kExifMarker, kExifLabel.substr(0, 5)) && data.size() > kExifLabel.size() && metadata.exif.empty())
    metadata.exif.assign(data.begin() + kExifLabel.size(), data.end());
  else if (is(kExifMarker, kXmpLabel))
    metadata.texts.push_back({kXmpKey, std::string(data.substr(kXmpLabel.size()))});
  else if (is(JPEG_COM, ""))
    metadata.texts.push_back({kCommentKey, std::string(data)});
  else if (is(kProfileMarker, "MPF"))
    picture.losses.emplace_back("the later frames of a multi-picture JPEG (MPF) are left out");
  else
    metadata.jpeg_segments.push_back({std::string(1, static_cast<char>(segment.marker)), {data.begin(), data.end()}});
}

void read_metadata(jpeg_decompress_struct& codec, Picture& picture) {
  JOCTET* profile = nullptr;
  unsigned profile_size = 0;
  if (jpeg_read_icc_profile(&codec, &profile, &profile_size))
    picture.metadata.colour_profile.assign(profile, profile + profile_size);
  std::free(profile);
  const double scale = codec.density_unit == 1 ? kInchesPerMetre : codec.density_unit == 2 ? 100 : 1;
  if (codec.density_unit != 0 || codec.X_density != codec.Y_density)
    picture.metadata.resolution = {codec.X_density * scale, codec.Y_density * scale, codec.density_unit != 0};
  for (const auto* segment = codec.marker_list; segment; segment = segment->next) read_segment(*segment, picture);
}

/// False if JPEG's whole numbers cannot give it.
bool set_resolution(jpeg_compress_struct& codec, const Resolution& resolution) {
  const auto error_in = [&](double unit) {
    return std::abs(std::remainder(resolution.x, unit)) + std::abs(std::remainder(resolution.y, unit));
  };
  const bool in_centimetres = error_in(100) == 0 && error_in(kInchesPerMetre) > 1;
  const double unit = !resolution.per_metre ? 1 : in_centimetres ? 100 : kInchesPerMetre;
  const long x = std::lround(resolution.x / unit), y = std::lround(resolution.y / unit);
  if (std::min(x, y) < 1 || std::max(x, y) > UINT16_MAX) return false;
  codec.write_JFIF_header = TRUE;
  codec.density_unit = !resolution.per_metre ? 0 : in_centimetres ? 2 : 1;
  codec.X_density = x;
  codec.Y_density = y;
  return true;
}

void write_segments(jpeg_compress_struct& codec, const Metadata& metadata, std::vector<std::string>& lost) {
  const auto write = [&](int marker, std::string_view label, const auto& body) {
    Bytes data(label.begin(), label.end());
    data.insert(data.end(), body.begin(), body.end());
    if (data.size() <= kMostSegmentBytes) jpeg_write_marker(&codec, marker, data.data(), data.size());
    return data.size() <= kMostSegmentBytes;
  };
  if (!metadata.exif.empty() && !write(kExifMarker, kExifLabel, metadata.exif))
    lost.emplace_back("EXIF data of over 64 KB");
  for (const Text& text : metadata.texts) {
    const bool written = text.key == kXmpKey ? write(kExifMarker, kXmpLabel, text.value)
                                             : text.key == kCommentKey && write(JPEG_COM, "", text.value);
    if (!written) lost.push_back("the text '" + text.key + "'");
  }
  if (!metadata.colour_profile.empty())
    jpeg_write_icc_profile(&codec, metadata.colour_profile.data(), metadata.colour_profile.size());
  for (const Block& segment : metadata.jpeg_segments) write(static_cast<uint8_t>(segment.kind[0]), "", segment.data);
  std::ranges::transform(metadata.png_chunks, std::back_inserter(lost), describe_chunk);
}

}  // namespace

std::string describe_segment(const Block& segment) {
  return "the JPEG segment APP" + std::to_string(static_cast<uint8_t>(segment.kind[0]) - JPEG_APP0);
}

Picture read_jpeg(FILE* stream) {
  Codec<jpeg_decompress_struct> codec;
  jpeg_create_decompress(&codec);
  jpeg_stdio_src(&codec, stream);
  for (int marker = JPEG_APP0; marker < JPEG_APP0 + 16; marker++) jpeg_save_markers(&codec, marker, 0xFFFF);
  jpeg_save_markers(&codec, JPEG_COM, 0xFFFF);
  jpeg_read_header(&codec, TRUE);
  if (codec.out_color_space == JCS_UNKNOWN) fail("its ", codec.num_components, " channels are not grey, RGB or CMYK");
  Picture picture;
  Image& image = picture.images.emplace_back(codec.image_width, codec.image_height, codec.num_components, 8);
  image.is_cmyk = codec.out_color_space == JCS_CMYK;
  read_metadata(codec, picture);

  jpeg_start_decompress(&codec);
  while (codec.output_scanline < codec.output_height) {
    JSAMPROW row = image.row(codec.output_scanline);
    jpeg_read_scanlines(&codec, &row, 1);
  }
  return picture;
}

std::vector<std::string> write_jpeg(const Image& image, const Metadata& metadata, FILE* stream) {
  std::vector<std::string> lost;
  Codec<jpeg_compress_struct> codec;
  jpeg_create_compress(&codec);
  jpeg_stdio_dest(&codec, stream);
  codec.image_width = image.width;
  codec.image_height = image.height;
  codec.input_components = image.channels;
  codec.in_color_space = image.is_cmyk ? JCS_CMYK : image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, kQuality, TRUE);
  if (metadata.resolution && !set_resolution(codec, *metadata.resolution)) lost.emplace_back("this resolution");
  jpeg_start_compress(&codec, TRUE);
  write_segments(codec, metadata, lost);
  while (codec.next_scanline < codec.image_height) {
    JSAMPROW row = image.row(codec.next_scanline);
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  return lost;
}

}  // namespace apps
