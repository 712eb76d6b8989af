#include "common/image.h"

#include <algorithm>
#include <cstring>

#include "common/codecs.h"
#include "common/command_line.h"
#include "common/fail.h"

namespace apps {
namespace {

Image cmyk_to_rgb(const Image& inks) {
  Image rgb(inks.width, inks.height, 3, 8);
  for (size_t i = 0; i < rgb.samples(); i++)
    rgb.data[i] = (inks.data[i / 3 * 4 + i % 3] * inks.data[i / 3 * 4 + 3] + 127) / 255;
  return rgb;
}

bool names_png(const OutputFile& file) { return extension_of(file.path()) == ".png"; }

/// Returns what the file's format cannot hold.
std::vector<std::string> write_and_commit(std::span<const Image> images, const Metadata& metadata,
                                          const Animation& animation, OutputFile& file) {
  check_writable(images[0], file.path());
  std::vector<std::string> lost;
  try {
    lost = names_png(file) ? write_png(images, metadata, animation, file.stream())
                           : write_jpeg(images[0], metadata, file.stream());
  } catch (const std::runtime_error& error) {
    fail("cannot write ", file.path(), ": ", std::ferror(file.stream()) ? std::strerror(errno) : error.what());
  }
  file.commit();
  if (!names_png(file) && images.size() > 1)
    lost.push_back("the " + std::to_string(images.size() - 1) + " later frame(s) of the animation");
  return lost;
}

}  // namespace

Image::Image(size_t width, size_t height, int channels, int depth)
    : width(static_cast<int>(width)), height(static_cast<int>(height)), channels(channels), depth(depth) {
  if (width * height > kMaxPixels)
    fail("the image is too large: ", width, " x ", height, " is over the limit of ", kMaxPixels, " pixels");
  data = std::make_unique_for_overwrite<uint8_t[]>(bytes());
}

Image Image::with_size(size_t new_width, size_t new_height) const {
  Image result(new_width, new_height, channels, depth);
  result.is_cmyk = is_cmyk;
  return result;
}

Image Image::blank() const {
  Image result = with_size(width, height);
  std::memset(result.data.get(), 0, bytes());
  return result;
}

Picture read_picture(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(path.c_str(), "rb"), std::fclose);
  try {
    if (!stream) fail(std::strerror(errno));
    const int first = std::fgetc(stream.get());
    if (first == EOF) fail(std::ferror(stream.get()) ? std::strerror(errno) : "the file is empty");
    std::ungetc(first, stream.get());
    if (first != 0x89 && first != 0xFF) fail("it is neither a PNG nor a JPEG file");
    Picture picture = first == 0x89 ? read_png(stream.get()) : read_jpeg(stream.get());
    set_upright(picture);
    return picture;
  } catch (const std::runtime_error& error) {
    fail("cannot read ", path, ": ", error.what());
  }
}

Image read_image(const std::string& path) {
  Image image = std::move(read_picture(path).images[0]);
  return image.is_cmyk ? cmyk_to_rgb(image) : std::move(image);
}

void check_writable(const Image& image, const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".png") return;
  if (extension != ".jpg" && extension != ".jpeg") fail("cannot write ", path, ": the name must end in .png or .jpg");
  if (image.has_alpha()) fail("cannot write ", path, ": JPEG cannot hold the image's alpha channel; use .png");
  if (image.depth == 16) fail("cannot write ", path, ": JPEG cannot hold 16-bit samples; use .png");
}

void write_image(const Image& image, OutputFile& file) { write_and_commit({&image, 1}, {}, {}, file); }

std::vector<std::string> write_picture(Picture picture, OutputFile& file) {
  if (names_png(file) && picture.images[0].is_cmyk) {
    picture.images[0] = cmyk_to_rgb(picture.images[0]);
    picture.losses.emplace_back(
        picture.metadata.colour_profile.empty()
            ? "PNG cannot hold CMYK, so the picture is converted to RGB"
            : "PNG cannot hold CMYK, so the picture is converted to RGB without its colour profile");
    picture.metadata.colour_profile.clear();
  }
  for (const std::string& lost : write_and_commit(picture.images, picture.metadata, picture.animation, file))
    picture.losses.push_back((names_png(file) ? "PNG cannot hold " : "JPEG cannot hold ") + lost);
  return std::move(picture.losses);
}

}  // namespace apps
