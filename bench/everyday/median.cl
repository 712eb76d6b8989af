// A 3 x 3 median by insertion sort in a private table.
//! size 512 4096
//! global n n
//! arg random float n*n 0 1
//! arg out float n*n
//! arg int n
kernel void run(global const float* image, global float* result, int n) {
  int x = get_global_id(0), y = get_global_id(1), count = 0;
  float window[9];
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
      float value = image[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
      int at = count++;
      for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
      window[at] = value;
    }
  result[y * n + x] = window[4];
}
