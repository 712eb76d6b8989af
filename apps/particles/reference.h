#pragma once
#ifdef __cplusplus
extern "C" {
#endif

struct Particle {
  float x, y, vx, vy;
};

struct Attractor {
  float x, y, amplitude, order;
};

struct World {
  int width, height;
  float push_x, push_y;
  const struct Attractor* attractors;
  int attractor_count;
};

/// What the kernel of particles.cl does, as a plain loop.
void advance_in_c(const struct World* world, struct Particle* particles, unsigned* offsets, int count);

#ifdef __cplusplus
}
#endif
