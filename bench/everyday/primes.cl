// Trial division: most work-items leave at once, and a few run long.
//! size 1<<18 1<<23
//! global n
//! arg out int n
kernel void run(global int* out) {
  int v = get_global_id(0) + 2, prime = 1;
  for (int d = 2; d * d <= v; d++)
    if (v % d == 0) {
      prime = 0;
      break;
    }
  out[v - 2] = prime;
}
