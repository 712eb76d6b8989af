// A FIR filter that its author already wrote in float8.
//! size 1<<20 1<<25
//! global n//8
//! tolerance 1e-5 0
//! arg random float n+32 0 1
//! arg random float 32 0 1
//! arg out float n
//! arg int 32
kernel void run(global const float* signal, constant float* taps, global float8* filtered, int length) {
  size_t i = get_global_id(0);
  float8 sum = 0;
  for (int k = 0; k < length; k++) sum += taps[k] * vload8(0, signal + 8 * i + k);
  filtered[i] = sum;
}
