// Each work-item counts into a private table, at indices that the data choose.
//! size 1<<16 1<<22
//! global n
//! local 32
//! arg random uint n*16 0 4294967296
//! arg out uint n
kernel void run(global const uint* words, global uint* commonest) {
  uint counts[16] = {0}, i = get_global_id(0), n = get_global_size(0), best = 0;
  for (int w = 0; w < 16; w++) {
    uint word = words[w * n + i];
    for (int shift = 0; shift < 32; shift += 8) counts[word >> shift & 15]++;
  }
  for (uint digit = 1; digit < 16; digit++)
    if (counts[digit] > counts[best]) best = digit;
  commonest[i] = best;
}
