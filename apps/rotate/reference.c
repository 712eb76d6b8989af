#include "rotate/reference.h"

#include <stdint.h>

// Inlined with a constant pixel format, so that the C compiler knows as much as the kernel compiler does.
#define INLINE static inline __attribute__((always_inline))

INLINE int load(struct Rotation r, const void* image, int pixel, int c) {
  int index = pixel * r.channels + c;
  return r.sample_bytes == 2 ? ((const uint16_t*)image)[index] : ((const uint8_t*)image)[index];
}

INLINE void store(struct Rotation r, void* image, int pixel, int c, int value) {
  int index = pixel * r.channels + c;
  if (r.sample_bytes == 2)
    ((uint16_t*)image)[index] = value;
  else
    ((uint8_t*)image)[index] = value;
}

INLINE int index_of(struct Rotation r, int x, int y) {
  return x >= 0 && x < r.width && y >= 0 && y < r.height ? y * r.width + x : -1;
}

INLINE int round_down(float value) { return (int)value - (value < (int)value); }

INLINE int target_of(struct Rotation r, int x, int y) {
  int half_width = r.width / 2, half_height = r.height / 2, dx = x - half_width, dy = y - half_height;
  return index_of(r, dx * r.cosine + dy * r.sine + half_width, dy * r.cosine - dx * r.sine + half_height);
}

INLINE void blend(struct Rotation r, const void* from, float x, float y, void* to, int pixel) {
  int left = round_down(x), top = round_down(y), last = r.channels - 1;
  float plain[4] = {0}, by_alpha[4] = {0};
#pragma GCC unroll 4
  for (int k = 0; k < 4; k++) {
    int source = index_of(r, left + k % 2, top + k / 2);
    if (source < 0) continue;
    float weight = (k % 2 ? x - left : 1 - (x - left)) * (k / 2 ? y - top : 1 - (y - top));
    for (int c = 0; c < r.channels; c++) {
      plain[c] += weight * load(r, from, source, c);
      by_alpha[c] += weight * load(r, from, source, c) * load(r, from, source, last);
    }
  }
  for (int c = 0; c < r.channels; c++) {
    int weighed = r.channels % 2 == 0 && !r.is_cmyk && c < last && plain[last] > 0;
    store(r, to, pixel, c, (weighed ? by_alpha[c] / plain[last] : plain[c]) + 0.5f);
  }
}

INLINE void rotate(struct Rotation r, int channels, int sample_bytes, const void* from, void* to) {
  r.channels = channels;
  r.sample_bytes = sample_bytes;
  float cx = 0.5f * (r.width - 1), cy = 0.5f * (r.height - 1);
  for (int y = 0; y < r.height; y++) {
    for (int x = 0; x < r.width; x++) {
      int pixel = y * r.width + x;
      if (r.method == kScatter) {
        int target = target_of(r, x, y);
        for (int c = 0; c < channels && target >= 0; c++) store(r, to, target, c, load(r, from, pixel, c));
        continue;
      }
      float u = cx + ((x - cx) * r.cosine - (y - cy) * r.sine), v = cy + ((x - cx) * r.sine + (y - cy) * r.cosine);
      if (r.method == kBilinear) {
        blend(r, from, u, v, to, pixel);
        continue;
      }
      int source = index_of(r, round_down(u + 0.5f), round_down(v + 0.5f));
      for (int c = 0; c < channels; c++) store(r, to, pixel, c, source < 0 ? 0 : load(r, from, source, c));
    }
  }
}

INLINE void rotate_samples(struct Rotation r, int sample_bytes, const void* from, void* to) {
  if (r.channels == 1) rotate(r, 1, sample_bytes, from, to);
  if (r.channels == 2) rotate(r, 2, sample_bytes, from, to);
  if (r.channels == 3) rotate(r, 3, sample_bytes, from, to);
  if (r.channels == 4) rotate(r, 4, sample_bytes, from, to);
}

void rotate_in_c(const struct Rotation* rotation, const void* from, void* to) {
  if (rotation->sample_bytes == 1) rotate_samples(*rotation, 1, from, to);
  if (rotation->sample_bytes == 2) rotate_samples(*rotation, 2, from, to);
}

int scatter_target(const struct Rotation* rotation, int x, int y) { return target_of(*rotation, x, y); }
