// A depth-first search with a private stack, which no two neighbours do alike.
//! size 1<<13 1<<20
//! global n
//! local 64
//! arg random float 1<<13 0 1
//! arg random float n 0 1
//! arg out int n
kernel void run(global const float* nodes, global const float* query, global int* out) {
  int stack[32], top = 0, hits = 0;
  float q = query[get_global_id(0)];
  stack[top++] = 1;
  while (top > 0) {
    int node = stack[--top];
    if (node >= 4096) {
      hits++;
      continue;
    }
    if (fabs(nodes[2 * node] - q) < .45f) stack[top++] = 2 * node;
    if (fabs(nodes[2 * node + 1] - q) < .4f) stack[top++] = 2 * node + 1;
  }
  out[get_global_id(0)] = hits;
}
