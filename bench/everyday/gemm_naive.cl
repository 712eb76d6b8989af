// The first matrix product that everyone writes, with the row in dimension 0.
//! size 320 2048
//! global n n
//! tolerance 1e-4 0
//! arg random float n*n -1 1
//! arg random float n*n -1 1
//! arg out float n*n
//! arg int n
kernel void run(global const float* a, global const float* b, global float* c, int n) {
  int row = get_global_id(0), column = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
