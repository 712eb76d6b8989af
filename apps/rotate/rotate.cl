// Rotation about the centre, counter-clockwise, with one work-item for each pixel.
// The host defines SAMPLE (uchar or ushort) and CHANNELS (1 to 4). 2 and 4 end in alpha, unless it defines CMYK.
#ifdef CMYK
#define HAS_ALPHA false
#else
#define HAS_ALPHA (CHANNELS % 2 == 0)
#endif

// The point of the source that lands on this work-item's pixel.
float2 source_point(int width, int height, float sine, float cosine) {
  float2 centre = 0.5f * (float2)(width - 1, height - 1);
  float2 d = (float2)((int)get_global_id(0), (int)get_global_id(1)) - centre;
  return centre + (float2)(d.x * cosine - d.y * sine, d.x * sine + d.y * cosine);
}

kernel void nearest(global const SAMPLE* from, global SAMPLE* to, int width, int height, float sine, float cosine) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  int2 at = convert_int2(floor(source_point(width, height, sine, cosine) + 0.5f));
  bool inside = at.x >= 0 && at.x < width && at.y >= 0 && at.y < height;
  for (int c = 0; c < CHANNELS; c++)
    to[(y * width + x) * CHANNELS + c] = inside ? from[(at.y * width + at.x) * CHANNELS + c] : 0;
}

// Blends the four pixels around the source point. Those outside the image are black and transparent.
kernel void bilinear(global const SAMPLE* from, global SAMPLE* to, int width, int height, float sine, float cosine) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float2 at = source_point(width, height, sine, cosine), corner = floor(at), part = at - corner;
  float plain[CHANNELS] = {0}, by_alpha[CHANNELS] = {0};
#pragma unroll
  for (int k = 0; k < 4; k++) {
    int u = (int)corner.x + k % 2, v = (int)corner.y + k / 2;
    if (u < 0 || u >= width || v < 0 || v >= height) continue;
    global const SAMPLE* pixel = from + (v * width + u) * CHANNELS;
    float weight = (k % 2 ? part.x : 1 - part.x) * (k / 2 ? part.y : 1 - part.y);
    for (int c = 0; c < CHANNELS; c++) {
      plain[c] += weight * pixel[c];
      by_alpha[c] += weight * pixel[c] * pixel[CHANNELS - 1];
    }
  }
  // Weighing colour by alpha keeps what is hidden in transparent pixels from bleeding out.
  float alpha = plain[CHANNELS - 1];
  for (int c = 0; c < CHANNELS; c++) {
    bool weighed = HAS_ALPHA && c < CHANNELS - 1 && alpha > 0;
    to[(y * width + x) * CHANNELS + c] = (weighed ? by_alpha[c] / alpha : plain[c]) + 0.5f;
  }
}

// The textbook kernel: each source pixel is sent to its new place. Some places get two pixels, which is a data race,
// and some get none, which leaves holes.
kernel void scatter(global const SAMPLE* from, global SAMPLE* to, int width, int height, float sine, float cosine) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  int dx = x - width / 2, dy = y - height / 2;
  int u = dx * cosine + dy * sine + width / 2;
  int v = dy * cosine - dx * sine + height / 2;
  if (u < 0 || u >= width || v < 0 || v >= height) return;
  for (int c = 0; c < CHANNELS; c++) to[(v * width + u) * CHANNELS + c] = from[(y * width + x) * CHANNELS + c];
}

// Paints the RGB picture for --demo: a Julia set, coloured by how soon each point escapes.
kernel void paint(global uchar* to, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1), step = 0;
  float2 z = (float2)(x - width / 2, height / 2 - y) * (3.1f / width);
  for (; step < 400 && dot(z, z) < 256; step++) z = (float2)(z.x * z.x - z.y * z.y - 0.8f, 2 * z.x * z.y + 0.156f);
  float shade = step < 400 ? sqrt(max(step + 3 - log2(log2(dot(z, z))), 0.0f) / 400) : 1;
  float3 colour = 0.5f - 0.5f * cos(shade * (float3)(5.5f, 7.5f, 12.0f));
  vstore3(convert_uchar3_sat(255 * colour), y * width + x, to);
}
