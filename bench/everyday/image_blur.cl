// A 5 x 5 binomial blur of an RGBA image object, through a nearest sampler.
//! size 1024 6144
//! global n n
//! tolerance 0.01 0
//! arg image n n
//! arg out uchar n*n*4
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant float weights[5] = {1, 4, 6, 4, 1};

kernel void run(read_only image2d_t image, global uchar4* result) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      sum += weights[dy + 2] * weights[dx + 2] * read_imagef(image, nearest, at + (int2)(dx, dy));
  result[at.y * get_image_width(image) + at.x] = convert_uchar4_sat_rte(sum * (255.0f / 256));
}
