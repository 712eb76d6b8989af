// Sorts each run of 256 keys with a bitonic network in local memory.
//! size 1<<18 1<<24
//! global n
//! local 256
//! arg random uint n 0 4294967296
//! arg out uint n
kernel void run(global const uint* keys, global uint* sorted) {
  local uint work[256];
  uint t = get_local_id(0);
  work[t] = keys[get_global_id(0)];
  for (uint length = 2; length <= 256; length <<= 1)
    for (uint gap = length >> 1; gap > 0; gap >>= 1) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint other = t ^ gap;
      if (other > t) {
        uint a = work[t], b = work[other];
        if ((a > b) == ((t & length) == 0)) {
          work[t] = b;
          work[other] = a;
        }
      }
    }
  barrier(CLK_LOCAL_MEM_FENCE);
  sorted[get_global_id(0)] = work[t];
}
