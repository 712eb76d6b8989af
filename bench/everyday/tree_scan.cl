// A work-efficient exclusive scan: up a tree and down again, with strides that double.
//! size 1<<21 1<<26
//! global n//2
//! local 128
//! arg random int n 0 1000
//! arg out int n
kernel void run(global const int* values, global int* sums) {
  local int work[256];
  int t = get_local_id(0), i = get_global_id(0), step = 1;
  work[2 * t] = values[2 * i];
  work[2 * t + 1] = values[2 * i + 1];
  for (int active = 128; active > 0; active >>= 1, step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < active) work[step * (2 * t + 2) - 1] += work[step * (2 * t + 1) - 1];
  }
  if (t == 0) work[255] = 0;
  for (int active = 1; active < 256; active *= 2) {
    step >>= 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < active) {
      int left = step * (2 * t + 1) - 1, right = left + step, kept = work[left];
      work[left] = work[right];
      work[right] += kept;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  sums[2 * i] = work[2 * t];
  sums[2 * i + 1] = work[2 * t + 1];
}
