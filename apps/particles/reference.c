#include "particles/reference.h"

#include <math.h>

static float clamp(float value, float least, float most) { return value < least ? least : value > most ? most : value; }

static void move(float* position, float* velocity, float force, float wall) {
  float speed = clamp(*velocity + force, -0.5f * wall, 0.5f * wall);
  if (*position + speed < 0 || *position + speed > wall) speed = -speed;
  *position = clamp(*position + speed, 0, wall);
  *velocity = speed;
}

void advance_in_c(const struct World* world, struct Particle* particles, unsigned* offsets, int count) {
  for (int i = 0; i < count; i++) {
    struct Particle* p = &particles[i];
    float fx = world->push_x, fy = world->push_y;
    for (int a = 0; a < world->attractor_count; a++) {
      struct Attractor attractor = world->attractors[a];
      float dx = attractor.x - p->x, dy = attractor.y - p->y, range = sqrtf(dx * dx + dy * dy), fade = 1;
      if (range == 0) continue;
      int whole = attractor.order;
      for (int k = 0; k < whole; k++) fade *= range;
      if (attractor.order > whole) fade *= powf(range, attractor.order - whole);
      float strength = clamp(attractor.amplitude / fade, -1e20f, 1e20f);
      fx += dx * (1 / range) * strength;
      fy += dy * (1 / range) * strength;
    }
    move(&p->x, &p->vx, fx, world->width - 1);
    move(&p->y, &p->vy, fy, world->height - 1);
    int column = p->x + 0.5f, row = p->y + 0.5f;
    offsets[i] = row * world->width + column;
  }
}
