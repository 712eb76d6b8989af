#pragma once
#ifdef __cplusplus
extern "C" {
#endif

enum Method { kBilinear, kNearest, kScatter };

struct Rotation {
  enum Method method;
  int width, height, channels, sample_bytes, is_cmyk;
  float sine, cosine;
};

/// What the kernels of rotate.cl do, as plain loops.
void rotate_in_c(const struct Rotation* rotation, const void* from, void* to);

/// The index of the pixel to which `scatter` sends (x, y), or -1.
int scatter_target(const struct Rotation* rotation, int x, int y);

#ifdef __cplusplus
}
#endif
