// An edge-preserving filter of a grey image object, whose radius is an argument. Beyond the edge it reads the border.
//! size 512 4096
//! global n n
//! local 16 16
//! tolerance 1e-4 0
//! arg image n n float
//! arg out float n*n
//! arg int 3
constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void run(read_only image2d_t image, global float* result, int radius) {
  int x = get_global_id(0), y = get_global_id(1);
  float centre = read_imagef(image, bordered, (int2)(x, y)).x, sum = 0, total = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      float value = read_imagef(image, bordered, (int2)(x + dx, y + dy)).x;
      float weight = exp(-0.1f * (dx * dx + dy * dy) - 8 * (value - centre) * (value - centre));
      sum += weight * value;
      total += weight;
    }
  result[y * get_image_width(image) + x] = sum / total;
}
