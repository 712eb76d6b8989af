// Each kind of address gets the cheapest access that serves it.

// RUN: %opt kernel=unit local=8 width=8 | FileCheck %s --check-prefix=UNIT
// UNIT-DAG: load <8 x float>
// UNIT-DAG: load float
// UNIT:     store <8 x float>
kernel void unit(global float* a, global float* scale, int shift) { a[(int)get_global_id(0) + shift] *= scale[0]; }

// RUN: %opt kernel=fields local=8 width=8 | FileCheck %s --check-prefix=FIELDS
// FIELDS-NOT:     gather
// FIELDS-COUNT-8: load <4 x float>
// FIELDS-NOT:     gather
kernel void fields(global float4* a, global float* out) {
  float4 v = a[get_global_id(0)];
  out[get_global_id(0)] = v.x * v.y + v.z * v.w;
}

// RUN: %opt kernel=gather local=8 width=8 | FileCheck %s --check-prefix=GATHER
// GATHER: sext <8 x i32>
// GATHER: @llvm.masked.gather.v8f32
kernel void gather(global float* a, global uint* at, global float* out) { out[get_global_id(0)] = a[at[get_global_id(0)]]; }

// RUN: %opt kernel=clamped local=8 width=8 | FileCheck %s --check-prefix=CLAMP
// CLAMP-DAG: load <8 x float>
// CLAMP-DAG: @llvm.masked.gather.v8f32
kernel void clamped(global float* a, global float* out, int n) {
  float sum = 0;
  for (int k = -n; k <= n; k++) sum += a[clamp((int)get_global_id(0) + k, 0, 999)];
  out[get_global_id(0)] = sum;
}

// RUN: %opt kernel=table local=8 width=8 | FileCheck %s --check-prefix=PRIVATE
// PRIVATE-NOT: gather
// PRIVATE:     load <8 x i32>
// PRIVATE-NOT: gather
kernel void table(global int* out, int at) {
  int own[100];
  for (int k = 0; k < 100; k++) own[k] = get_global_id(0) * k;
  out[get_global_id(0)] = own[at];
}

// RUN: %opt kernel=fill local=64 streaming=1 | FileCheck %s --check-prefix=STREAM
// STREAM: store <8 x i32> {{.*}} align 32{{.*}} !nontemporal
// STREAM: sfence
// RUN: %opt kernel=fill local=64 | FileCheck %s --check-prefix=CACHED
// CACHED-NOT: nontemporal
kernel void fill(global int* out) { out[get_global_id(0)] = 1; }

// RUN: %opt kernel=chunks local=8 | FileCheck %s --check-prefix=CHUNKS
// CHUNKS-NOT: gather
// CHUNKS: ret void
// CHUNKS:     load <8 x i32>
// CHUNKS-NOT: gather
// CHUNKS: ret void
kernel void chunks(global int* in, global int* out, int each) {
  for (int i = get_global_id(0) * each, end = i + each; i < end; i++) out[i] = in[i] + 1;
}

// The parts of one volatile vector move together in local memory, which no other thread sees, and not in a buffer.
// RUN: %opt kernel=volatile_local local=64 plans emit=none | grep -c "store volatile.*; \(shuffled\|spaced\)" | grep -x 1
// RUN: %opt kernel=volatile_global local=64 plans emit=none | grep "store volatile <4 x float>"
kernel void volatile_local(volatile local float4* a, global float* b) { a[get_local_id(0)] = b[get_local_id(0)]; }
kernel void volatile_global(volatile global float4* a, global float* b) { a[get_local_id(0)] = b[get_local_id(0)]; }

// With mask registers, the lanes' masks are spread over their elements, and the gaps stay untouched.
// RUN: %opt kernel=some_pairs local=64 width=16 target=x86-64-v4 | FileCheck %s --check-prefix=PAIRS --implicit-check-not=extractelement
// PAIRS:         shufflevector <16 x i1> {{.*}} <i32 0, i32 0, i32 16, i32 1, i32 1, i32 16,
// PAIRS-COUNT-3: call <16 x i32> @llvm.masked.load
// PAIRS-COUNT-2: call void @llvm.masked.store
kernel void some_pairs(global int* in, global int2* out, global int* wanted) {
  const size_t i = get_global_id(0);
  if (wanted[i]) out[i] = (int2)(in[3 * i + 1], in[3 * i]);
}
