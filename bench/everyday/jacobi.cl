// A five-point stencil that leaves the border alone, with no local size.
//! size 1024 8192
//! global n n
//! tolerance 1e-6 0
//! arg random float n*n 0 1
//! arg out float n*n
//! arg int n
kernel void run(global const float* old, global float* next, int n) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x == 0 || y == 0 || x >= n - 1 || y >= n - 1) {
    next[i] = old[i];
    return;
  }
  next[i] = 0.25f * (old[i - 1] + old[i + 1] + old[i - n] + old[i + n]);
}
