// 64-bit integers in a loop whose length differs wildly between neighbours.
//! size 1<<16 1<<23
//! global n
//! arg out uint n
kernel void run(global uint* lengths) {
  ulong value = get_global_id(0) + 1;
  uint steps = 0;
  while (value != 1) {
    value = value % 2 ? 3 * value + 1 : value / 2;
    steps++;
  }
  lengths[get_global_id(0)] = steps;
}
