// The game of life on a torus of bytes.
//! size 2048 16384
//! global n n
//! arg random uchar n*n 0 2
//! arg out uchar n*n
//! arg int n
kernel void run(global const uchar* in, global uchar* out, int n) {
  int x = get_global_id(0), y = get_global_id(1), c = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      if (dx || dy) c += in[((y + dy + n) % n) * n + (x + dx + n) % n];
  out[y * n + x] = c == 3 || (c == 2 && in[y * n + x]);
}
