// The function NAME of reference.h, for the type REAL.
void NAME(const REAL* from, REAL* to, const REAL* roots, long size, int inverse) {
  REAL scale = inverse ? (REAL)1 / size : 1, sign = inverse ? -1 : 1;
  for (long i = 0, reversed = 0; i < size; i++) {
    to[2 * reversed] = scale * from[2 * i];
    to[2 * reversed + 1] = scale * from[2 * i + 1];
    long bit = size / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed |= bit;
  }
  for (long span = 1; span < size; span *= 2) {
    long step = size / span;
    for (long start = 0; start < size; start += 2 * span) {
      for (long k = 0; k < span; k++) {
        REAL *a = to + 2 * (start + k), *b = a + 2 * span;
        REAL c = roots[k * step], s = sign * roots[k * step + 1];
        REAL re = b[0] * c - b[1] * s, im = b[0] * s + b[1] * c;
        b[0] = a[0] - re;
        b[1] = a[1] - im;
        a[0] += re;
        a[1] += im;
      }
    }
  }
}
#undef NAME
#undef REAL
