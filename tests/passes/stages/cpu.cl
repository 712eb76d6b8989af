// For each stage of the vectoriser: a kernel that it changes, and one that it must leave alone.
#define I get_global_id(0)
#define T get_local_id(0)

// RUN: %stages kernel=merge_arms | grep " merge-arms: changed"
// RUN: %stages kernel=not_merge_arms | not grep " merge-arms: changed"
kernel void merge_arms(global int* a, global int* b, int n) {
  if (b[I]) a[I] = b[I + 1];
  else a[I] = b[I + 2] / n;
}
kernel void not_merge_arms(global int* a, global int* b, int n) { a[I] = b[I]; }

// Eight floats fill a register already.
// RUN: %stages kernel=split_vectors | grep " split-vectors: changed"
// RUN: %stages kernel=not_split_vectors | not grep " split-vectors: changed"
kernel void split_vectors(global float* a) { ((global float2*)a)[I] *= 3; }
kernel void not_split_vectors(global float* a) { ((global float8*)a)[I] *= 3; }

// The kernel must not be able to tell.
// RUN: %stages kernel=defer_atomics | grep " defer-atomics: changed"
// RUN: %stages kernel=not_defer_atomics | not grep " defer-atomics: changed"
kernel void defer_atomics(global int* a, global int* b, int n) { atomic_inc(a + b[I]); }
kernel void not_defer_atomics(global int* a, global int* b, int n) {
  atomic_inc(a + b[I]);
  b[I] = a[0];
}

// What follows a barrier may count on the updates.
// RUN: %stages kernel=atomic_table local=64 | grep " atomic-table: changed"
// RUN: %stages kernel=not_atomic_table local=64 | not grep " atomic-table: changed"
kernel void atomic_table(global int* a, global int* b, int n) { atomic_inc(a + b[I]); }
kernel void not_atomic_table(global int* a, global int* b, int n) {
  atomic_inc(a + b[I]);
  barrier(CLK_LOCAL_MEM_FENCE);
  b[I] = 0;
}

// RUN: %stages kernel=plain_local_atomics local=64 | grep " plain-local-atomics: changed"
// RUN: %stages kernel=not_plain_local_atomics local=64 skip=solo | not grep " plain-local-atomics: changed"
kernel void plain_local_atomics(global int* a, local int* counts) { a[I] = atomic_inc(counts + a[I]); }
kernel void not_plain_local_atomics(global int* a, local int* counts) { a[I] = atomic_inc(a + a[I]); }

// They are weakly ordered, so a release would not cover them.
// RUN: %stages kernel=streaming_stores streaming=1 | grep " streaming-stores: changed"
// RUN: %stages kernel=not_streaming_stores streaming=1 | not grep " streaming-stores: changed"
kernel void streaming_stores(global int* a, global int* b, int n) { a[I] = n; }
kernel void not_streaming_stores(global int* a, global int* b, int n) {
  a[I] = n;
  atomic_store((global atomic_int*)b, 1);
}

// RUN: %stages kernel=private_memory | grep " private-memory: changed"
// RUN: %stages kernel=not_private_memory | not grep " private-memory: changed"
kernel void private_memory(global int* a, int n) {
  int own[64] = {0};
  own[n] = 1;
  a[I] = own[a[I]];
}
kernel void not_private_memory(global int* a, int n) { a[I] = n; }

// RUN: %stages kernel=guards_to_bounds local=64 | grep " guards-to-bounds: changed"
// RUN: %stages kernel=not_guards_to_bounds local=64 | not grep " guards-to-bounds: changed"
kernel void guards_to_bounds(global int* a, int n) { if (T < 8) a[I] = n; }
kernel void not_guards_to_bounds(global int* a, int n) {
  if (T < 8) a[I] = n;
  else a[I + 1] += 1;
}

// RUN: %stages kernel=linear_ids local=2,32 | grep " linear-ids: changed"
// RUN: %stages kernel=linear_ids local=32,2 | not grep " linear-ids: changed"
kernel void linear_ids(global int* a, int n) { a[get_local_id(1) * 2 + T] = n; }

// Each work-item must take the same step.
// RUN: %stages kernel=walking_pointers | grep " walking-pointers: changed"
// RUN: %stages kernel=not_walking_pointers | not grep " walking-pointers: changed"
kernel void walking_pointers(global int* a, global int* b, int n) {
  int sum = 0;
  for (global int* p = b + a[I]; n > 0; n--, p += 64) sum += *p;
  a[I] = sum;
}
kernel void not_walking_pointers(global int* a, global int* b, int n) {
  int sum = 0;
  for (global int* p = b + a[I]; n > 0; n--, p += *p) sum += *p;
  a[I] = sum;
}

// RUN: %stages kernel=fuse_updates | grep " fuse-updates: changed"
// RUN: %stages kernel=not_fuse_updates | not grep " fuse-updates: changed"
kernel void fuse_updates(global int* a, global int* b, int n) { a[b[I]] += n; }
kernel void not_fuse_updates(global int* a, global int* b, int n) { b[I] = a[b[I]] += n; }

// RUN: %stages kernel=unroll_row_walks | grep " unroll-row-walks: changed"
// RUN: %stages kernel=not_unroll_row_walks | not grep " unroll-row-walks: changed"
kernel void unroll_row_walks(global int* a, global int* b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum = sum * 3 + b[I * n + i];
  a[I] = sum;
}
kernel void not_unroll_row_walks(global int* a, global int* b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum = sum * 3 + b[b[I] * i];
  a[I] = sum;
}

// Plans could differ in the order of what they print.
// RUN: %stages kernel=rivals | grep " rivals: changed"
// RUN: %stages kernel=not_rivals | not grep " rivals: changed"
kernel void rivals(global int* a, int n) { a[a[I]] = n; }
kernel void not_rivals(global int* a, int n) { printf("%d", a[a[I]]); }

// RUN: %stages kernel=rounds local=64 | grep " rounds: changed"
// RUN: %stages kernel=not_rounds local=64 | not grep " rounds: changed"
kernel void rounds(global int* a, int n) { for (int i = I; i < n; i += get_global_size(0)) a[i] = 1; }
kernel void not_rounds(global int* a, int n) { for (int i = 0; i < n; i++) a[I] += i * a[I]; }

// RUN: %stages kernel=give_way local=64 | grep " give-way: changed"
// RUN: %stages kernel=not_give_way local=64 | not grep " give-way: changed"
kernel void give_way(global atomic_int* a) {
  if (get_sub_group_id() == 0) while (!atomic_load(a)) {}
  else atomic_store(a, 1);
}
kernel void not_give_way(global atomic_int* a) { atomic_store(a, get_sub_group_id()); }

// Mask registers need no help.
// RUN: %stages kernel=wide_masks width=8 | grep " wide-masks: changed"
// RUN: %stages kernel=wide_masks width=8 target=x86-64-v4 | not grep " wide-masks: changed"
kernel void wide_masks(global int* a, int n) { while (a[I] > n) a[I] = a[I] / 2 + n / 3; }

// RUN: %stages kernel=pin_variables "options=-g -cl-std=CL3.0" | grep " pin-variables: changed"
// RUN: %stages kernel=pin_variables | not grep " pin-variables: changed"
kernel void pin_variables(global int* a, int n) {
  int twice = 2 * n;
  a[I] = twice;
}

// RUN: %stages kernel=solo threads=2 | grep " make-solo: changed"
// RUN: %stages kernel=solo threads=2 general=1 | not grep " make-solo: changed"
// RUN: %stages kernel=solo_waits threads=2 | not grep " make-solo: changed"
// RUN: %stages kernel=solo_seldom threads=2 | not grep " make-solo: changed"
kernel void solo(global int* a, global int* b) { b[I] = atomic_inc(a + b[I]); }
kernel void solo_waits(global int* a) { while (atomic_add(a, 0) < I) {} atomic_inc(a); }
kernel void solo_seldom(global int* a, global float* b, int n) {
  float x = b[I];
  for (int i = 0; i < n; ++i) x = sin(x);
  atomic_inc(a + (int)x);
}

// Alone, a swap succeeds at once.
// RUN: %opt kernel=solo_swaps threads=2 local=64 | FileCheck %s --check-prefix=SWAPS
// SWAPS:     cmpxchg
// SWAPS:     define {{.*}} @kernel.solo_swaps.plan2(
// SWAPS-NOT: {{volatile|cmpxchg|select}}
// SWAPS:     fadd
// SWAPS-NOT: {{volatile|cmpxchg|select}}
// SWAPS:     attributes
kernel void solo_swaps(volatile global float* sums, global int* bin) {
  volatile global float* sum = sums + bin[I];
  float old;
  do old = *sum;
  while (atomic_cmpxchg((volatile global int*)sum, as_int(old), as_int(old + 1)) != as_int(old));
}

// RUN: %stages kernel=lone_groups local=4 merged=1 | grep " separate-lone-groups: changed"
// RUN: %opt kernel=lone_groups local=4 merged=1 emit=remarks | grep "width 4"
// RUN: %stages kernel=lone_groups local=1 | not grep " separate-lone-groups: changed"
kernel void lone_groups(global uint* a, int n) {
  local uint box[256];
  for (int i = 0; i < 256; ++i) box[i] = a[i];
  uint x = I;
  for (int i = 0; i < n; ++i) x = box[box[x & 255] & 255] + x;
  a[256 + I] = x;
}

typedef struct { float x, y, z; } Point;
// RUN: %stages kernel=local_fields local=1 | grep " local-fields: changed"
// RUN: %stages kernel=local_fields local=2 | not grep " local-fields: changed"
// RUN: %stages kernel=not_local_fields local=1 | not grep " local-fields: changed"
kernel void local_fields(global float* a, int n) {
  local Point points[64];
  for (int i = 0; i < 64; ++i) points[i].x = a[i], points[i].z = i;
  a[I] = points[n].x + points[n + 1].z;
}
kernel void not_local_fields(global float* a, int n) {
  local Point points[64];
  for (int i = 0; i < 64; ++i) points[i].x = a[i], points[i].z = i;
  a[I] = ((local float*)points)[n];
}

// RUN: %stages kernel=conditional_sums local=1 | grep " conditional-sums: changed"
// RUN: %opt kernel=conditional_sums local=1 | grep "call float @llvm.vector.reduce.fadd"
// RUN: %stages kernel=not_conditional_sums local=1 | not grep " conditional-sums: changed"
kernel void conditional_sums(global float* a, global float* out) {
  float sum = 0;
  for (int i = 0; i < 256; ++i)
    if (a[i] > 1) sum -= exp(a[i]);
  out[I] = sum;
}
kernel void not_conditional_sums(global float* a, global float* out) {
  float sum = 0;
  for (int i = 0; i < 256; ++i)
    if (a[i] > sum) sum -= exp(a[i]);
  out[I] = sum;
}

// RUN: %stages kernel=restate_shifts local=1 "options=-DROUNDS=32 -cl-std=CL3.0" | grep " restate-shifts: changed"
// RUN: %stages kernel=restate_shifts local=1 "options=-DROUNDS=33 -cl-std=CL3.0" | not grep " restate-shifts: changed"
#ifdef ROUNDS
kernel void restate_shifts(global float* a, uint bits) {
  for (int i = 0; i < ROUNDS; ++i, bits >>= 1)
    if (bits & 1) a[i] = exp(a[i]);
}
#endif

// The constants of a chain's sums come from memory, so that the back end leaves them off the chain.
// RUN: %stages kernel=shorten_chains local=256 | grep " shorten-chains: changed"
// RUN: %opt kernel=shorten_chains local=256 emit=asm | grep -E "vp(addd|broadcastd).*unnamed"
// RUN: %stages kernel=not_shorten_chains local=256 | not grep " shorten-chains: changed"
#define STEP(a, b, k) a = b + rotate(a + (b ^ b >> 3) + k, 7u)
#define STEPS(k) STEP(x, y, k + 11), STEP(y, x, k + 23), STEP(x, y, k + 37), STEP(y, x, k + 41)
kernel void shorten_chains(global uint* a, uint y) {
  uint x = a[I];
  STEPS(100), STEPS(200), STEPS(300);
  a[I] = y;
}
kernel void not_shorten_chains(global uint* a, uint y) { a[I] = rotate(a[I] + (y ^ (uint)I) + 11, 7u); }
