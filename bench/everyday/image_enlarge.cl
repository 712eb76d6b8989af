// Enlarges a grey image object by half through a linear sampler, at full precision.
//! size 1024 4096
//! global n*3//2 n*3//2
//! tolerance 0.01 0
//! arg image n n float
//! arg out float n*n*9//4
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void run(read_only image2d_t image, global float* result) {
  int x = get_global_id(0), y = get_global_id(1);
  result[y * get_global_size(0) + x] = read_imagef(image, linear, ((float2)(x, y) + 0.5f) * (2.0f / 3)).x;
}
