#include <png.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/apng.h"
#include "common/codecs.h"
#include "common/fail.h"
#include "common/png_writer.h"
#include "common/progress.h"

namespace apps {
namespace {

/// Known to libpng, but wanted as they are stored. Each name has a NUL after it.
constexpr png_byte kRawChunks[] = "gAMA\0cHRM\0sRGB\0tIME\0oFFs\0sCAL\0pCAL\0sPLT\0bKGD\0sBIT\0hIST";

/// Reads from a file, or from bytes in memory.
class Reader {
 public:
  Reader(FILE* stream, std::span<const uint8_t> bytes) : stream_(stream), rest_(bytes) {
    png_set_read_fn(png_, this, read_bytes);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Image has its own limit, with a clearer message.
    png_set_chunk_cache_max(png_, 0);
    png_set_chunk_malloc_max(png_, kMaxPixels);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS, nullptr, 0);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS, kRawChunks, sizeof kRawChunks / 5);
  }
  Reader(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Image read_image() {
    png_read_info(png_, info_);
    const size_t width = png_get_image_width(png_, info_), height = png_get_image_height(png_, info_);
    const int type = png_get_color_type(png_, info_), stored_depth = png_get_bit_depth(png_, info_);
    const bool alpha = (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(png_, info_, PNG_INFO_tRNS);
    const int channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + alpha;
    Image image(width, height, channels, channels == 1 ? stored_depth : std::max(stored_depth, 8));
    keeps_format_ = type != PNG_COLOR_TYPE_PALETTE && !png_get_valid(png_, info_, PNG_INFO_tRNS);

    png_set_expand(png_);
    if (std::endian::native == std::endian::little) png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != width * image.pixel_bytes()) fail("its pixel format is not supported");
    Progress progress("reading", passes * height);
    for (size_t row = 0; row < passes * height; row++) {
      png_read_row(png_, image.row(row % height), nullptr);
      progress.update(row);
    }
    png_read_end(png_, info_);
    return image;
  }

  /// A frame is decoded as a PNG of its own, with the same header but for the size.
  Image decode_frame(uint32_t width, uint32_t height, const Bytes& rows) const {
    PngWriter writer;
    png_write_sig(writer.png);
    for (Block chunk : format_chunks_) {
      if (chunk.kind == "IHDR") {
        png_save_uint_32(chunk.data.data(), width);
        png_save_uint_32(&chunk.data[4], height);
      }
      writer.write(chunk);
    }
    writer.write({"IDAT", rows});
    writer.write({"IEND"});
    return Reader(nullptr, writer.bytes).read_image();
  }

  /// Those that libpng did not read, with an empty IDAT where the pixels were.
  std::vector<Block> raw_chunks() const {
    png_unknown_chunkp first = nullptr;
    const int count = png_get_unknown_chunks(png_, info_, &first);
    std::vector<Block> chunks;
    size_t before_pixels = 0;
    for (const png_unknown_chunk& chunk : std::span(first, count)) {
      chunks.push_back({{chunk.name, chunk.name + 4}, {chunk.data, chunk.data + chunk.size}});
      before_pixels += !(chunk.location & PNG_AFTER_IDAT);
    }
    chunks.insert(chunks.begin() + static_cast<ptrdiff_t>(before_pixels), {"IDAT"});
    return chunks;
  }

  void read_metadata(Picture& picture) const {
    Metadata& metadata = picture.metadata;
    png_charp name = nullptr;
    png_bytep data = nullptr;
    png_uint_32 size = 0, x = 0, y = 0;
    int method = 0, unit = 0;
    if (png_get_iCCP(png_, info_, &name, &method, &data, &size))
      metadata.colour_profile.assign(data, data + size);
    else if (complained_of_profile_)
      picture.losses.emplace_back("the colour profile is damaged, and is left out");
    if (png_get_eXIf_1(png_, info_, &size, &data)) metadata.exif.assign(data, data + size);
    if (png_get_pHYs(png_, info_, &x, &y, &unit))
      metadata.resolution = {static_cast<double>(x), static_cast<double>(y), unit == PNG_RESOLUTION_METER};
    png_textp first = nullptr;
    const int count = png_get_text(png_, info_, &first, nullptr);
    const auto string = [](const char* text) { return text ? text : ""; };
    for (const png_text& text : std::span(first, count))
      metadata.texts.push_back({text.key, string(text.text), text.compression >= PNG_ITXT_COMPRESSION_NONE,
                                string(text.lang), string(text.lang_key)});
    for (Block& chunk : raw_chunks()) {
      // Those two describe how the old pixels were stored, and say nothing of the picture.
      if (chunk.kind == "IDAT" || is_animation_chunk(chunk) || chunk.kind == "hIST" || chunk.kind == "iDOT") continue;
      if (survives_editing(chunk.kind))
        metadata.png_chunks.push_back(std::move(chunk));
      else
        picture.losses.push_back(describe_chunk(chunk) + " does not hold for the new pixels, and is left out");
    }
  }

 private:
  bool survives_editing(const std::string& kind) const {
    if (kind == "bKGD" || kind == "sBIT") return keeps_format_;
    const bool is_safe_to_copy = std::islower(static_cast<unsigned char>(kind[3]));
    return is_safe_to_copy ||
           std::string_view("gAMA cHRM sRGB cICP mDCV cLLI tIME sCAL pCAL sPLT").find(kind) != std::string::npos;
  }

  static void read_bytes(png_structp png, png_bytep data, size_t size) {
    Reader& self = *static_cast<Reader*>(png_get_io_ptr(png));
    if (self.stream_ ? std::fread(data, 1, size, self.stream_) != size : size > self.rest_.size())
      fail("the PNG file is truncated");
    if (!self.stream_) {
      std::memcpy(data, self.rest_.data(), size);
      self.rest_ = self.rest_.subspan(size);
    }
    keep_chunks(png, {data, size}, {"IHDR", "PLTE", "tRNS"}, self.format_chunks_);
  }

  static void on_warning(png_structp png, const char* message) {
    static_cast<Reader*>(png_get_error_ptr(png))->complained_of_profile_ |=
        std::string_view(message).starts_with("iCCP");
  }

  FILE* stream_;
  std::span<const uint8_t> rest_;
  std::vector<Block> format_chunks_;
  bool keeps_format_ = true, complained_of_profile_ = false;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_png_error, on_warning);
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

std::string describe_chunk(const Block& chunk) {
  if (chunk.kind == "gAMA") return "the gamma (gAMA)";
  if (chunk.kind == "cHRM") return "the chromaticity (cHRM)";
  return "the PNG chunk " + chunk.kind;
}

Picture read_png(FILE* stream) {
  Reader reader(stream, {});
  Picture picture;
  picture.images.push_back(reader.read_image());
  reader.read_metadata(picture);
  read_animation(reader.raw_chunks(), std::bind_front(&Reader::decode_frame, &reader), picture);
  return picture;
}

}  // namespace apps
