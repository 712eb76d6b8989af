// A matrix transposed through a padded local tile.
//! size 2000 8000
//! global n n
//! local 16 16
//! arg random float n*n 0 1
//! arg out float n*n
//! arg uint n
kernel void run(global const float* from, global float* to, uint n) {
  local float tile[16][17];
  uint x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  if (left + x < n && top + y < n) tile[y][x] = from[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (top + x < n && left + y < n) to[(left + y) * n + top + x] = tile[x][y];
}
