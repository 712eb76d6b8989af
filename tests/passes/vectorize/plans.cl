// RUN: %opt kernel=rows dimensions=2 emit=remarks | FileCheck %s --check-prefix=ROWS
// ROWS-NOT: dimension 1
// ROWS-NOT: proves faster
kernel void rows(global int* a, int n) { a[get_global_id(1) * n + get_global_id(0)] += 1; }

// RUN: %opt kernel=columns dimensions=2 emit=remarks | FileCheck %s --check-prefix=COLUMNS
// COLUMNS: lanes follow dimension 1
// COLUMNS-NOT: gather
kernel void columns(global int* a, int n) { a[get_global_id(0) * n + get_global_id(1)] += 1; }

// RUN: %opt kernel=chase local=64 emit=remarks | FileCheck %s --check-prefix=CHASE
// CHASE: or, if it proves faster:
// Plans could round differently if they may reassociate.
// RUN: %opt kernel=chase local=64 emit=remarks options=-cl-fast-relaxed-math | FileCheck %s --check-prefix=RELAXED
// RELAXED: proves faster
kernel void chase(global const int* next, global int* out) {
  int at = get_global_id(0);
  while (next[at] >= 0) at = next[at];
  out[get_global_id(0)] = at;
}

// RUN: %opt kernel=grid local=64 emit=remarks | FileCheck %s --check-prefix=GRID
// GRID: keeping step in the loop
kernel void grid(global float* a, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) a[i] *= 2;
}

// RUN: %opt kernel=packed local=64 | FileCheck %s --check-prefix=PACKED
// PACKED: define {{.*}}plan2
// PACKED: load <8 x float>
// PACKED-NOT: shufflevector
// PACKED: store <8 x float>
kernel void packed(global float4* a) { a[get_global_id(0)] *= a[get_global_id(0)]; }

// RUN: %opt kernel=deferred local=64 | FileCheck %s --check-prefix=DEFERRED
// DEFERRED: alloca [32768 x ptr]
kernel void deferred(global const int* keys, global int* counts) { atomic_inc(counts + keys[get_global_id(0)]); }

// RUN: %opt kernel=signalled local=64 | FileCheck %s --check-prefix=SIGNALLED
// SIGNALLED-NOT: alloca [32768 x ptr]
kernel void signalled(global int* keys, global int* counts, global int* done) {
  atomic_inc(counts + keys[get_global_id(0)]);
  keys[get_global_id(0)] = atomic_inc(done);
}

// RUN: %opt kernel=bytes local=64 | FileCheck %s --check-prefix=BYTES
// BYTES: store <32 x i8>
kernel void bytes(global uchar* a) { a[get_global_id(0)] ^= 5; }

// Four lanes along dimension 1 would spare the gathers, but leave the heavy arithmetic scalar.
// RUN: %opt kernel=short_columns local=32,4 target=x86-64-v4 plans emit=none | not grep transposed
// RUN: %opt kernel=short_columns local=32,16 target=x86-64-v4 plans emit=none | grep transposed
kernel void short_columns(global float* a, global float* b) {
  const uint x = get_global_id(0), y = get_global_id(1);
  b[x * 1024 + y] = exp(a[x * 1024]) * log(a[x * 1024 + 1]) * sin(a[x * 1024 + 2]) + get_local_id(0);
}

// Both ways gather alike, so the side of the group that fills a vector decides.
// RUN: %opt kernel=both_rows local=8,16 target=x86-64-v4 plans emit=none | grep transposed
// RUN: %opt kernel=both_rows local=16,8 target=x86-64-v4 plans emit=none | not grep transposed
// RUN: %opt kernel=both_rows local=8,16 plans emit=none | not grep transposed
kernel void both_rows(global float* a, global float* b, global float* c) {
  const uint x = get_global_id(0), y = get_global_id(1);
  float sum = get_local_id(0);
  for (int k = 0; k < 1024; ++k) sum += exp(a[x * 1024 + k] * b[y * 1024 + k]);
  c[x * 1024 + y * 32] = sum;
}
