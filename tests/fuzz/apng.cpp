// The chunks of an animated PNG: whatever they say, every frame is drawn inside the picture.
#include "common/apng.h"

#include <stdexcept>

#include "fuzz.h"

/// The input is a list of chunks, each as a byte for its kind, a byte for its length, and its data.
void try_input(std::string_view input) {
  std::vector<apps::Block> chunks;
  while (input.size() >= 2) {
    const std::string_view data = input.substr(2, static_cast<uint8_t>(input[1]));
    chunks.push_back({std::array{"acTL", "fcTL", "fdAT", "IDAT"}[input[0] & 3], {data.begin(), data.end()}});
    input.remove_prefix(2 + data.size());
  }
  const auto pixels = [](uint32_t width, uint32_t height, const apps::Bytes& /*rows*/) {
    return apps::Image(width, height, 4, 8).blank();
  };
  apps::Picture picture;
  picture.images.push_back(pixels(5, 3, {}));
  try {
    apps::read_animation(chunks, pixels, picture);
    expect(picture.images.size() - picture.animation.delays.size() <= 1);
  } catch (const std::runtime_error& error) {
    expect(std::string_view(error.what()).starts_with("its animation is damaged"));
  }
}
