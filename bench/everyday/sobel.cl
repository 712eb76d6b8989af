// Edges of a byte image, in shorts, from a one-dimensional range.
//! size 2000 8000
//! global n*n
//! arg random uchar n*n 0 256
//! arg out uchar n*n
//! arg int n
kernel void run(global const uchar* image, global uchar* edges, int width) {
  int i = get_global_id(0), x = i % width, y = i / width;
  if (x < 1 || y < 1 || x > width - 2 || y > width - 2) return;
  global const uchar *up = image + i - width, *here = image + i, *down = image + i + width;
  short across = up[1] + 2 * here[1] + down[1] - up[-1] - 2 * here[-1] - down[-1];
  short along = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
  edges[i] = min(abs(across) + abs(along), 255);
}
