#include <png.h>

#include <bit>

#include "common/codecs.h"
#include "common/fail.h"
#include "common/progress.h"

namespace apps {
namespace {

constexpr bool kLittleEndian = std::endian::native == std::endian::little;

[[noreturn]] void on_error(png_structp /*png*/, const char* message) { fail(message); }
void on_warning(png_structp /*png*/, const char* /*message*/) {}

void read_bytes(png_structp png, png_bytep data, size_t bytes) {
  if (std::fread(data, 1, bytes, static_cast<FILE*>(png_get_io_ptr(png))) != bytes) fail("the PNG file is truncated");
}

struct Reader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Writer {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  ~Writer() { png_destroy_write_struct(&png, &info); }
};

}  // namespace

Image read_png(FILE* stream) {
  const Reader reader;
  const auto& [png, info] = reader;
  png_set_read_fn(png, stream, read_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Image has its own limit, with a clearer message.
  png_read_info(png, info);
  const size_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
  const int type = png_get_color_type(png, info), stored_depth = png_get_bit_depth(png, info);
  const bool alpha = (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(png, info, PNG_INFO_tRNS);
  const int channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + alpha;
  Image image(width, height, channels, channels == 1 ? stored_depth : std::max(stored_depth, 8));

  png_set_expand(png);
  if (kLittleEndian) png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != width * image.pixel_bytes()) fail("its pixel format is not supported");
  Progress progress("reading", passes * height);
  for (size_t row = 0; row < passes * height; row++) {
    png_read_row(png, image.row(row % height), nullptr);
    progress.update(row);
  }
  png_read_end(png, info);

  png_charp name = nullptr;
  png_bytep data = nullptr;
  png_uint_32 size = 0;
  int compression = 0;
  if (png_get_iCCP(png, info, &name, &compression, &data, &size)) image.colour_profile.assign(data, data + size);
  if (png_get_eXIf_1(png, info, &size, &data)) return upright(std::move(image), {data, size});
  return image;
}

void write_png(const Image& image, OutputFile& file) {
  const Writer writer;
  const auto& [png, info] = writer;
  png_init_io(png, file.stream());
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_benign_errors(png, 1);  // A colour profile that libpng dislikes is left out.
  png_set_compression_level(png, 3);
  const int type = (image.channels > 2 ? PNG_COLOR_MASK_COLOR : 0) | (image.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0);
  png_set_IHDR(png, info, image.width, image.height, image.depth, type, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (!image.colour_profile.empty())
    png_set_iCCP(png, info, "ICC profile", 0, image.colour_profile.data(), image.colour_profile.size());
  png_write_info(png, info);
  png_set_packing(png);
  if (kLittleEndian) png_set_swap(png);

  std::vector<uint8_t> narrowed(image.depth < 8 ? image.width : 0);
  Progress progress("writing", image.height);
  for (int y = 0; y < image.height; y++) {
    for (size_t x = 0; x < narrowed.size(); x++) narrowed[x] = (image.row(y)[x] * ((1 << image.depth) - 1) + 127) / 255;
    png_write_row(png, narrowed.empty() ? image.row(y) : narrowed.data());
    progress.update(y);
  }
  png_write_end(png, nullptr);
}

}  // namespace apps
