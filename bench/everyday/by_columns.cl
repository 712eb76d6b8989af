// A sum of matrices whose author took dimension 0 for the row.
//! size 2048 8192
//! global n n
//! tolerance 1e-5 0
//! arg random float n*n 0 1
//! arg random float n*n 0 1
//! arg out float n*n
//! arg int n
kernel void run(global const float* a, global const float* b, global float* c, int n) {
  int row = get_global_id(0), col = get_global_id(1);
  c[row * n + col] = a[row * n + col] + b[row * n + col];
}
