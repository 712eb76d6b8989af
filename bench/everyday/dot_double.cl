// A dot product in double: a grid-stride loop, then a tree.
//! size 1<<21 1<<26
//! global 16384
//! local 128
//! tolerance 1e-12 0
//! arg random double n 0 1
//! arg random double n 0 1
//! arg out double 128
//! arg local 1024
//! arg uint n
kernel void run(global const double* a, global const double* b, global double* sums, local double* work, uint count) {
  size_t t = get_local_id(0);
  double sum = 0;
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) sum += a[i] * b[i];
  work[t] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
    if (t < half_size) work[t] += work[t + half_size];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) sums[get_group_id(0)] = work[0];
}
