// The nearest centre of each point, whose eight coordinates lie together.
//! size 1<<16 1<<23
//! global n
//! local 128
//! tolerance 0 0.001
//! arg random float n*8 0 1
//! arg random float 16*8 0 1
//! arg out int n
//! arg int 16
//! arg int 8
kernel void run(global const float* points, global const float* centres, global int* nearest, int count, int length) {
  int i = get_global_id(0), best = 0;
  float least = FLT_MAX;
  for (int c = 0; c < count; c++) {
    float distance = 0;
    for (int k = 0; k < length; k++) {
      float difference = points[i * length + k] - centres[c * length + k];
      distance += difference * difference;
    }
    if (distance < least) least = distance, best = c;
  }
  nearest[i] = best;
}
