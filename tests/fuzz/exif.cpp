// EXIF blocks: whatever one says, the picture keeps its pixels.
#include <algorithm>

#include "common/codecs.h"
#include "fuzz.h"

void try_input(std::string_view input) {
  constexpr std::string_view kPixels = "abcdef";
  apps::Image image(3, 2, 1, 8);
  std::ranges::copy(kPixels, image.row(0));
  image = apps::upright(std::move(image), {reinterpret_cast<const uint8_t*>(input.data()), input.size()});
  expect(std::ranges::is_permutation(std::span(image.row(0), image.bytes()), kPixels));
}
