// The least of each channel in a 3 x 3 window of an RGBA image object, at coordinates in float.
//! size 1024 8192
//! global n n
//! local 16 16
//! arg image n n
//! arg out uchar n*n*4
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void run(read_only image2d_t image, global uchar4* result) {
  int x = get_global_id(0), y = get_global_id(1);
  float4 least = 1;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) least = fmin(least, read_imagef(image, nearest, (float2)(x + dx, y + dy) + 0.5f));
  result[y * get_image_width(image) + x] = convert_uchar4_sat_rte(255 * least);
}
