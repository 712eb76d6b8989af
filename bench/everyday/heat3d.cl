// A periodic seven-point stencil in double, in small three-dimensional groups.
//! size 96 384
//! global n n n
//! local 8 4 4
//! tolerance 1e-12 0
//! arg random double n*n*n 0 1
//! arg out double n*n*n
//! arg int n
#define AT(x, y, z) old[((z) * n + (y)) * n + (x)]

kernel void run(global const double* old, global double* next, int n) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  double around = AT((x + 1) % n, y, z) + AT((x + n - 1) % n, y, z) + AT(x, (y + 1) % n, z) +
                  AT(x, (y + n - 1) % n, z) + AT(x, y, (z + 1) % n) + AT(x, y, (z + n - 1) % n);
  next[(z * n + y) * n + x] = 0.4 * AT(x, y, z) + 0.1 * around;
}
