#include "common/png_writer.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/apng.h"
#include "common/codecs.h"
#include "common/fail.h"
#include "common/progress.h"

namespace apps {
namespace {

constexpr int kCompressionLevel = 3;  // Higher ones take several times as long, for a few percent.

void set_header(const PngWriter& writer, const Image& image) {
  const int type = (image.channels > 2 ? PNG_COLOR_MASK_COLOR : 0) | (image.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0);
  png_set_IHDR(writer.png, writer.info, image.width, image.height, image.depth, type, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
}

void write_rows(const PngWriter& writer, const Image& image) {
  png_set_packing(writer.png);
  if (std::endian::native == std::endian::little) png_set_swap(writer.png);
  std::vector<uint8_t> narrowed(image.depth < 8 ? image.width : 0);
  Progress progress("writing", image.height);
  for (int y = 0; y < image.height; y++) {
    for (size_t x = 0; x < narrowed.size(); x++) narrowed[x] = (image.row(y)[x] * ((1 << image.depth) - 1) + 127) / 255;
    png_write_row(writer.png, narrowed.empty() ? image.row(y) : narrowed.data());
    progress.update(y);
  }
}

/// png_set_iCCP() would leave out a profile that it dislikes, and add a gamma of its own to one that it knows.
Block profile_chunk(const Bytes& profile) {
  constexpr char kNameAndMethod[] = "ICC profile\0";
  Block chunk{"iCCP", {std::begin(kNameAndMethod), std::end(kNameAndMethod)}};
  uLongf size = compressBound(profile.size());
  chunk.data.resize(sizeof kNameAndMethod + size);
  if (compress(&chunk.data[sizeof kNameAndMethod], &size, profile.data(), profile.size()) != Z_OK)
    throw std::bad_alloc();
  chunk.data.resize(sizeof kNameAndMethod + size);
  return chunk;
}

void write_header(const PngWriter& writer, const Image& image, const Metadata& metadata) {
  set_header(writer, image);
  if (const auto& resolution = metadata.resolution)
    png_set_pHYs(writer.png, writer.info, std::lround(resolution->x), std::lround(resolution->y),
                 resolution->per_metre);
  for (Text text : metadata.texts) {
    const png_text entry{.compression = text.is_utf8 ? PNG_ITXT_COMPRESSION_NONE : PNG_TEXT_COMPRESSION_NONE,
                         .key = text.key.data(),
                         .text = text.value.data(),
                         .lang = text.language.data(),
                         .lang_key = text.translated_key.data()};
    png_set_text(writer.png, writer.info, &entry, 1);
  }
  png_write_info(writer.png, writer.info);
  if (!metadata.colour_profile.empty()) writer.write(profile_chunk(metadata.colour_profile));
  if (!metadata.exif.empty()) writer.write({"eXIf", metadata.exif});
  for (const Block& chunk : metadata.png_chunks) writer.write(chunk);
}

}  // namespace

void on_png_error(png_structp /*png*/, const char* message) { fail(message); }

void keep_chunks(png_structp png, std::span<const uint8_t> data, std::initializer_list<std::string_view> kinds,
                 std::vector<Block>& chunks) {
  png_byte name[4];
  png_save_uint_32(name, png_get_io_chunk_type(png));
  const std::string kind(name, name + 4);
  if (!(png_get_io_state(png) & PNG_IO_CHUNK_DATA) || std::ranges::find(kinds, kind) == kinds.end()) return;
  if (chunks.empty() || chunks.back().kind != kind) chunks.push_back({kind});
  chunks.back().data.insert(chunks.back().data.end(), data.begin(), data.end());
}

PngWriter::PngWriter(FILE* stream)
    : png(png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_png_error, [](png_structp, const char*) {})),
      info(png_create_info_struct(png)) {
  const auto append = [](png_structp writing, png_bytep data, size_t size) {
    PngWriter& self = *static_cast<PngWriter*>(png_get_io_ptr(writing));
    self.bytes.insert(self.bytes.end(), data, data + size);
    keep_chunks(writing, {data, size}, {"IDAT"}, self.pixel_chunks);
  };
  stream ? png_init_io(png, stream) : png_set_write_fn(png, this, append, [](png_structp) {});
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_compression_level(png, kCompressionLevel);
}

void PngWriter::write(const Block& chunk) const {
  png_write_chunk(png, reinterpret_cast<png_const_bytep>(chunk.kind.c_str()), chunk.data.data(), chunk.data.size());
}

std::vector<std::string> write_png(std::span<const Image> images, const Metadata& metadata, const Animation& animation,
                                   FILE* stream) {
  const PngWriter writer(stream);
  AnimationChunks chunks(animation);
  write_header(writer, images[0], metadata);
  if (!animation.delays.empty()) writer.write(chunks.header());
  if (animation.delays.size() == images.size()) writer.write(chunks.frame_control(images[0]));
  write_rows(writer, images[0]);
  for (const Image& frame : images.subspan(1)) {
    PngWriter alone;
    set_header(alone, frame);
    png_write_info(alone.png, alone.info);
    write_rows(alone, frame);
    writer.write(chunks.frame_control(frame));
    writer.write(chunks.frame_data(alone.pixel_chunks.front().data));
  }
  png_write_end(writer.png, nullptr);
  std::vector<std::string> lost;
  std::ranges::transform(metadata.jpeg_segments, std::back_inserter(lost), describe_segment);
  return lost;
}

}  // namespace apps
