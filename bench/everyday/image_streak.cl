// A zoom blur: sixteen linear samples towards the centre, in normalised coordinates, built for fast math.
//! size 512 4096
//! global n n
//! options -cl-fast-relaxed-math
//! tolerance 0.02 0.001
//! arg image n n
//! arg out uchar n*n*4
constant sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void run(read_only image2d_t image, global uchar4* result) {
  int x = get_global_id(0), y = get_global_id(1), size = get_image_width(image);
  float2 away = ((float2)(x, y) + 0.5f) / size - 0.5f;
  float4 sum = 0;
  for (int i = 0; i < 16; i++) sum += read_imagef(image, linear, 0.5f + away * (1 - 0.0005f * i));
  result[y * size + x] = convert_uchar4_sat_rte(sum * (255.0f / 16));
}
