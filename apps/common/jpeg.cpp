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

}  // namespace

Image read_jpeg(FILE* stream) {
  Codec<jpeg_decompress_struct> codec;
  jpeg_create_decompress(&codec);
  jpeg_stdio_src(&codec, stream);
  jpeg_save_markers(&codec, kExifMarker, 0xFFFF);
  jpeg_save_markers(&codec, kProfileMarker, 0xFFFF);
  jpeg_read_header(&codec, TRUE);
  if (codec.num_components != 1 && codec.num_components != 3) fail("CMYK JPEG is not supported; convert it to RGB");
  Image image(codec.image_width, codec.image_height, codec.num_components, 8);

  JOCTET* profile = nullptr;
  unsigned profile_size = 0;
  if (jpeg_read_icc_profile(&codec, &profile, &profile_size))
    image.colour_profile.assign(profile, profile + profile_size);
  std::free(profile);
  std::vector<uint8_t> exif;
  for (const auto* marker = codec.marker_list; marker && exif.empty(); marker = marker->next)
    if (marker->marker == kExifMarker && marker->data_length > 6 && std::memcmp(marker->data, "Exif", 5) == 0)
      exif.assign(marker->data + 6, marker->data + marker->data_length);

  jpeg_start_decompress(&codec);
  while (codec.output_scanline < codec.output_height) {
    JSAMPROW row = image.row(codec.output_scanline);
    jpeg_read_scanlines(&codec, &row, 1);
  }
  return upright(std::move(image), exif);
}

void write_jpeg(const Image& image, OutputFile& file) {
  Codec<jpeg_compress_struct> codec;
  jpeg_create_compress(&codec);
  jpeg_stdio_dest(&codec, file.stream());
  codec.image_width = image.width;
  codec.image_height = image.height;
  codec.input_components = image.channels;
  codec.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, kQuality, TRUE);
  jpeg_start_compress(&codec, TRUE);
  if (!image.colour_profile.empty())
    jpeg_write_icc_profile(&codec, image.colour_profile.data(), image.colour_profile.size());
  while (codec.next_scanline < codec.image_height) {
    JSAMPROW row = image.row(codec.next_scanline);
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
}

}  // namespace apps
