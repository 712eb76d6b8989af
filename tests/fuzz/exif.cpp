// EXIF blocks: whatever one says, the picture keeps its pixels.
#include <algorithm>

#include "common/codecs.h"
#include "fuzz.h"

void try_input(std::string_view input) {
  constexpr std::string_view kPixels = "abcdef";
  apps::Picture picture;
  std::ranges::copy(kPixels, picture.images.emplace_back(3, 2, 1, 8).row(0));
  picture.metadata.exif.assign(input.begin(), input.end());
  apps::set_upright(picture);
  const apps::Image& image = picture.images[0];
  expect(std::ranges::is_permutation(std::span(image.row(0), image.bytes()), kPixels));
}
