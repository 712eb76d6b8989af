// RUN(ROWS) kernel=rows dimensions=2 emit=remarks
// ROWS-NOT: dimension 1
// ROWS-NOT: proves faster
kernel void rows(global int* a, int n) { a[get_global_id(1) * n + get_global_id(0)] += 1; }

// RUN(COLUMNS) kernel=columns dimensions=2 emit=remarks
// COLUMNS: lanes follow dimension 1
// COLUMNS-NOT: gather
kernel void columns(global int* a, int n) { a[get_global_id(0) * n + get_global_id(1)] += 1; }

// RUN(CHASE) kernel=chase local=64 emit=remarks
// CHASE: or, if it proves faster:
// Plans could round differently if they may reassociate.
// RUN(RELAXED) kernel=chase local=64 emit=remarks options=-cl-fast-relaxed-math
// RELAXED-NOT: proves faster
kernel void chase(global const int* next, global int* out) {
  int at = get_global_id(0);
  while (next[at] >= 0) at = next[at];
  out[get_global_id(0)] = at;
}

// RUN(GRID) kernel=grid local=64 emit=remarks
// GRID: keeping step in the loop
kernel void grid(global float* a, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) a[i] *= 2;
}

// RUN(PACKED) kernel=packed local=64
// PACKED: define {{.*}}plan2
// PACKED: load <8 x float>
// PACKED-NOT: shufflevector
// PACKED: store <8 x float>
kernel void packed(global float4* a) { a[get_global_id(0)] *= a[get_global_id(0)]; }

// RUN(DEFERRED) kernel=deferred local=64
// DEFERRED: alloca [4096 x ptr]
kernel void deferred(global const int* keys, global int* counts) { atomic_inc(counts + keys[get_global_id(0)]); }

// RUN(SIGNALLED) kernel=signalled local=64
// SIGNALLED-NOT: alloca [4096 x ptr]
kernel void signalled(global int* keys, global int* counts, global int* done) {
  atomic_inc(counts + keys[get_global_id(0)]);
  keys[get_global_id(0)] = atomic_inc(done);
}

// RUN(BYTES) kernel=bytes local=64
// BYTES: store <32 x i8>
kernel void bytes(global uchar* a) { a[get_global_id(0)] ^= 5; }
