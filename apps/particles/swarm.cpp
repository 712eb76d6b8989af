#include "particles/swarm.h"

#include <algorithm>
#include <cmath>

namespace apps {
namespace {

/// The mean colour of a box of pixels, weighed by alpha. Zero if all are black or transparent.
uint32_t mean_colour(const Image& image, size_t left, size_t right, size_t top, size_t bottom) {
  const size_t colour_step = image.channels > 2;
  uint64_t sums[3] = {}, weight = 0;
  for (size_t y = top; y < bottom; y++) {
    for (size_t x = left; x < right; x++) {
      const size_t pixel = (y * image.width + x) * image.channels;
      const uint64_t alpha = image.has_alpha() ? image.sample(pixel + image.channels - 1) : 1;
      for (size_t c = 0; c < 3; c++) sums[c] += alpha * image.sample(pixel + c * colour_step);
      weight += alpha;
    }
  }
  if (sums[0] + sums[1] + sums[2] == 0) return 0;
  if (image.depth == 16) weight *= 257;
  uint32_t colour = 0xFF;
  for (const uint64_t sum : sums) colour = colour << 8 | (sum + weight / 2) / weight;
  return colour;
}

template <class Visit>
void for_each_particle(const Image& image, int screen_width, int screen_height, const Visit& visit) {
  const double scale = std::min({1.0, 1.0 * screen_width / image.width, 1.0 * screen_height / image.height});
  const size_t width = std::max(1L, std::lround(image.width * scale));
  const size_t height = std::max(1L, std::lround(image.height * scale));
  const size_t left = (screen_width - width) / 2, top = (screen_height - height) / 2;
  for (size_t y = 0; y < height; y++) {
    for (size_t x = 0; x < width; x++) {
      const uint32_t colour = mean_colour(image, x * image.width / width, (x + 1) * image.width / width,
                                          y * image.height / height, (y + 1) * image.height / height);
      if (colour) visit(Particle{static_cast<float>(left + x), static_cast<float>(top + y), 0, 0}, colour);
    }
  }
}

}  // namespace

Swarm make_swarm(const Image& image, int screen_width, int screen_height, const Ranks& ranks) {
  Swarm swarm;
  for_each_particle(image, screen_width, screen_height, [&](const Particle&, uint32_t) { swarm.total++; });
  const size_t first = ranks.share_start(swarm.total, ranks.index());
  const size_t end = ranks.share_start(swarm.total, ranks.index() + 1);
  swarm.particles.reserve(end - first);
  swarm.colours.reserve(end - first);
  size_t index = 0;
  for_each_particle(image, screen_width, screen_height, [&](const Particle& particle, uint32_t colour) {
    if (index >= first && index < end) {
      swarm.particles.push_back(particle);
      swarm.colours.push_back(colour);
    }
    index++;
  });
  return swarm;
}

}  // namespace apps
