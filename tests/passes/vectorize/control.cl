// Masks appear only where work-items can really part ways.

// RUN: %opt kernel=uniform local=8 width=8 | FileCheck %s --check-prefix=UNIFORM
// UNIFORM-NOT: masked
// UNIFORM:     store <8 x i32>
// UNIFORM-NOT: masked
kernel void uniform(global int* out, int n) {
  if (n > 3) out[get_global_id(0)] = n;
}

// RUN: %opt kernel=divergent local=8 width=8 | FileCheck %s --check-prefix=DIVERGENT
// DIVERGENT: bitcast <8 x i1> {{.*}} to i8
// DIVERGENT: @llvm.masked.store.v8i32
kernel void divergent(global int* out) {
  if (out[get_global_id(0)] > 3) out[get_global_id(0)] = 0;
}

// A bounds check is tested once for a block. Only the block at the edge runs under a mask.
// RUN: %opt kernel=guarded local=8 width=8 | FileCheck %s --check-prefix=EDGE
// EDGE-DAG: store <8 x i32>
// EDGE-DAG: @llvm.masked.store.v8i32
kernel void guarded(global int* out, int n) {
  if (get_global_id(0) < n) out[get_global_id(0)] = 1;
}

// RUN: %opt kernel=bounded local=256 width=8 | FileCheck %s --check-prefix=BOUND
// BOUND-NOT: masked
// BOUND:     store <8 x i32>
// BOUND-NOT: store
kernel void bounded(global int* out) {
  if (get_local_id(0) < 8) out[get_global_id(0)] = 1;
}

// In step, the lanes that wait for the lock would keep the one that has it from going on.
// RUN: %opt kernel=locked local=64 emit=remarks | FileCheck %s --check-prefix=LOCK
// LOCK: width 1: a loop ends on an atomic
kernel void locked(global int* lock, global int* count) {
  while (atomic_cmpxchg(lock, 0, 1) != 0) {}
  ++*count;
  atomic_xchg(lock, 0);
}

// RUN: %opt kernel=counts local=64 | FileCheck %s --check-prefix=LOCAL
// LOCAL-NOT: atomicrmw
kernel void counts(global int* in, local int* bins) { atomic_inc(bins + in[get_global_id(0)]); }

// A callee too large to copy everywhere stays a call, but its own small callees are inlined into it.
// RUN: %opt kernel=calls local=8 | FileCheck %s --check-prefix=LARGE
// LARGE-NOT: @heddle.stir
// LARGE:     define {{.*}} @heddle.churn
// LARGE-NOT: @heddle.stir
#define TEN(x) x x x x x x x x x x
uint stir(uint v) { return (v ^ v >> 7) * 40503; }
uint churn(uint v) { TEN(TEN(v = stir(v) + 1;)) return v; }
kernel void calls(global uint* data) { TEN(TEN(data[get_global_id(0)] = churn(data[get_global_id(0)]);)) }
