#pragma once
#include <cstdint>
#include <vector>

#include "common/image.h"
#include "common/ranks.h"
#include "particles/reference.h"

namespace apps {

/// One rank's share of the particles, in image order.
struct Swarm {
  size_t total = 0;  ///< Over all ranks.
  std::vector<Particle> particles;
  std::vector<uint32_t> colours;  ///< 0xFFRRGGBB
};

/// A particle at rest for each pixel that is neither black nor transparent, once the image is centred on the screen
/// and shrunk to fit.
Swarm make_swarm(const Image& image, int screen_width, int screen_height, const Ranks& ranks);

}  // namespace apps
