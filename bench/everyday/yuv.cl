// Planar video to packed RGB bytes, two by two pixels at a time.
//! size 2048 16384
//! global n//2 n//4
//! tolerance 0.01 0
//! arg random uchar n*n 0 256
//! arg out uchar n*n//2*3
//! arg int n
kernel void run(global const uchar* in, global uchar* rgb, int w) {
  int x = get_global_id(0) * 2, y = get_global_id(1) * 2;
  int u = in[w * w / 2 + y / 2 * w + x] - 128, v = in[w * w / 2 + y / 2 * w + x + 1] - 128;
  for (int j = 0; j < 2; j++)
    for (int i = 0; i < 2; i++) {
      int p = (y + j) * w + x + i, c = 298 * (in[p] - 16) + 128;
      rgb[3 * p] = clamp((c + 409 * v) >> 8, 0, 255);
      rgb[3 * p + 1] = clamp((c - 100 * u - 208 * v) >> 8, 0, 255);
      rgb[3 * p + 2] = clamp((c + 516 * u) >> 8, 0, 255);
    }
}
