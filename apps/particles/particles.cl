// One step of a particle system, with one work-item for each particle. reference.h has the same structs in C.

typedef struct {
  float2 position, velocity;
} Particle;

typedef struct {
  float2 position;
  float amplitude, order;
} Attractor;

// Far more than the speed limit, and small enough that a sum of pulls stays finite.
#define MAX_PULL 1e20f

float2 pull(Attractor attractor, float2 position) {
  float2 toward = attractor.position - position;
  float range = sqrt(toward.x * toward.x + toward.y * toward.y), fade = 1;
  int whole = attractor.order;
  for (int k = 0; k < whole; k++) fade *= range;
  if (attractor.order > whole) fade *= pow(range, attractor.order - whole);
  float strength = clamp(attractor.amplitude / fade, -MAX_PULL, MAX_PULL);
  return range > 0 ? toward * (1 / range) * strength : (float2)(0);
}

kernel void advance(global Particle* particles, global uint* offsets, int count, constant Attractor* attractors,
                    int attractor_count, float2 push, int width, int height) {
  int i = get_global_id(0);
  if (i >= count) return;
  float2 position = particles[i].position, force = push, wall = (float2)(width - 1, height - 1);
  for (int a = 0; a < attractor_count; a++) force += pull(attractors[a], position);

  float2 velocity = clamp(particles[i].velocity + force, -0.5f * wall, 0.5f * wall);
  float2 next = position + velocity;
  velocity = (next < 0 || next > wall) ? -velocity : velocity;
  position = clamp(position + velocity, (float2)(0), wall);  // Rounding must not carry it past a wall.

  particles[i].position = position;
  particles[i].velocity = velocity;
  offsets[i] = (int)(position.y + 0.5f) * width + (int)(position.x + 0.5f);
}
