// Batched complex FFTs. A real2 is a complex number. `roots` holds roots of unity that the host worked out in
// double precision. Each kernel multiplies its input by `in` and its output by `out`, part by part: conjugating both
// turns the forward transform into the inverse.

#ifdef DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
#else
typedef float real;
typedef float2 real2;
#endif

real2 times(real2 a, real2 b) { return (real2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// The DFT of z[0], z[step], z[2 * step] and z[3 * step], in place.
void dft4(real2* z, int step) {
  real2 a = z[0] + z[2 * step], b = z[0] - z[2 * step], c = z[step] + z[3 * step], d = z[step] - z[3 * step];
  d = (real2)(d.y, -d.x);
  z[0] = a + c;
  z[step] = b + d;
  z[2 * step] = a - c;
  z[3 * step] = b - d;
}

// The DFT of 16 values as 4 x 4, in place. Frequency k ends up at z[slot16(k)].
void dft16(real2* z) {
  const real c = 0.92387953251128675613, s = 0.38268343236508977173, h = 0.70710678118654752440;
#pragma unroll
  for (int i = 0; i < 4; i++) dft4(z + i, 4);
  z[5] = times(z[5], (real2)(c, -s));
  z[6] = times(z[6], (real2)(h, -h));
  z[7] = times(z[7], (real2)(s, -c));
  z[9] = times(z[9], (real2)(h, -h));
  z[10] = (real2)(z[10].y, -z[10].x);
  z[11] = times(z[11], (real2)(-h, -h));
  z[13] = times(z[13], (real2)(s, -c));
  z[14] = times(z[14], (real2)(-h, -h));
  z[15] = times(z[15], (real2)(-c, s));
#pragma unroll
  for (int i = 0; i < 4; i++) dft4(z + 4 * i, 1);
}

int slot16(int k) { return k % 4 * 4 + k / 4; }

// 1024 points as 16 x 16 x 4. A group of 64 work-items (16 x 4) does one row. Each keeps 16 values in private memory,
// and between the three steps they swap values through `re` and `im`, which hold 1056 + 1024 numbers each.
// roots[64 * k + t] is exp(-2 pi i k t / 1024), with the imaginary parts 1024 numbers later.
kernel __attribute__((reqd_work_group_size(16, 4, 1))) void fft1024(global const real2* from, global real2* to,
                                                                    global const real* roots, real2 in, real2 out,
                                                                    local real* re, local real* im) {
  int x = get_local_id(0), y = get_local_id(1), t = 16 * y + x, row = 1024 * get_group_id(1);
  real2 z[16];

#pragma unroll
  for (int k = 0; k < 16; k++) z[k] = in * from[row + 64 * k + t];
  dft16(z);
#pragma unroll
  for (int k = 0; k < 16; k++) {
    real2 value = times(z[slot16(k)], (real2)(roots[64 * k + t], roots[1024 + 64 * k + t]));
    re[66 * k + t] = value.x;  // Lines of 66, not 64, spread a column over a GPU's memory banks.
    im[66 * k + t] = value.y;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
  for (int k = 0; k < 16; k++) z[k] = (real2)(re[66 * x + 4 * k + y], im[66 * x + 4 * k + y]);
  dft16(z);
  re += 1056;  // Others may still be reading the first part.
  im += 1056;
#pragma unroll
  for (int k = 0; k < 16; k++) {
    real2 value = times(z[slot16(k)], (real2)(roots[64 * k + 16 * y], roots[1024 + 64 * k + 16 * y]));
    re[256 * y + 16 * k + x] = value.x;
    im[256 * y + 16 * k + x] = value.y;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
  for (int k = 0; k < 16; k++) z[k] = (real2)(re[64 * k + t], im[64 * k + t]);
#pragma unroll
  for (int i = 0; i < 4; i++) dft4(z + i, 4);
#pragma unroll
  for (int k = 0; k < 16; k++) to[row + 64 * k + t] = out * z[k];
}

// Other powers of two take several launches of Stockham's algorithm through global memory. A pass joins `radix` transforms of
// `span` points into one. Here roots[k] is exp(-2 pi i k / size).
static inline __attribute__((always_inline)) void pass(int radix, global const real2* from, global real2* to,
                                                       global const real2* roots, real2 in, real2 out, int size,
                                                       int span) {
  int stride = size / radix, j = get_global_id(0) & (stride - 1), row = ((int)get_global_id(0) - j) * radix;
  int phase = j & (span - 1), root = phase * (stride / span);
  real2 z[16];
#pragma unroll
  for (int k = 0; k < 16; k++)
    if (k < radix) z[k] = times(in * from[row + j + k * stride], roots[k * root]);
  if (radix == 16) dft16(z);
  if (radix == 4) dft4(z, 1);
  if (radix == 2) {
    real2 difference = z[0] - z[1];
    z[0] += z[1];
    z[1] = difference;
  }
#pragma unroll
  for (int k = 0; k < 16; k++)
    if (k < radix) to[row + (j - phase) * radix + phase + k * span] = out * z[radix == 16 ? slot16(k) : k];
}

#define PASS(radix) \
  kernel void pass##radix(global const real2* from, global real2* to, global const real2* roots, real2 in, \
                          real2 out, int size, int span) { \
    pass(radix, from, to, roots, in, out, size, span); \
  }
PASS(16)
PASS(4)
PASS(2)
PASS(1)

// Other sizes are convolutions, which need these products too. Rows are cut, or padded with zeros, to `to_size`.
kernel void multiply(global const real2* from, global real2* to, global const real2* factors, real2 in, real2 out,
                     int from_size, int to_size) {
  int i = get_global_id(0), row = i / to_size, k = i - row * to_size;
  to[i] = k < from_size ? out * times(in * from[row * from_size + k], factors[k]) : 0;
}
