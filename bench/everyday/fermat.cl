// Fermat's test: 64-bit remainders in a loop that branches on every bit.
//! size 1<<15 1<<22
//! global n
//! arg random uint n 3 4e9
//! arg out uint n
kernel void run(global const uint* in, global uint* out) {
  ulong m = in[get_global_id(0)] | 1, e = m - 1, b = 2, r = 1;
  while (e) {
    if (e & 1) r = r * b % m;
    b = b * b % m;
    e >>= 1;
  }
  out[get_global_id(0)] = r;
}
