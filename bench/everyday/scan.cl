// An inclusive prefix sum in each group, doubling the reach each round.
//! size 1<<21 1<<26
//! global n
//! local 256
//! arg random uint n 0 1000
//! arg out uint n
//! arg local 1024
kernel void run(global const uint* values, global uint* sums, local uint* work) {
  uint t = get_local_id(0);
  work[t] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint reach = 1; reach < get_local_size(0); reach <<= 1) {
    uint earlier = t >= reach ? work[t - reach] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    work[t] += earlier;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  sums[get_global_id(0)] = work[t];
}
