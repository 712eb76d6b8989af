// What is done to a large kernel for the back end: above all, cutting it up so that several threads can run that.
#define I get_global_id(0)
#define FOUR(x) x x x x
#define MANY(x) FOUR(FOUR(FOUR(x)))
#define MIX v = (v ^ v >> 7) * 31 + k;

// Each long loop is worth a call. Its result is stored once, and not in each round.
// RUN: %opt kernel=two_loops local=64 width=8 | FileCheck %s --check-prefix=LOOPS
// LOOPS:      define {{.*}} @kernel.two_loops(
// LOOPS:      call void @kernel.two_loops.part1(
// LOOPS:      define internal void @kernel.two_loops.part1(
// LOOPS-NOT:  store
// LOOPS:      br i1
// LOOPS:      store <8 x i32>
// LOOPS-NEXT: ret void
kernel void two_loops(global uint* a, uint k) {
  uint v = a[I];
  for (int i = 0; i < 1000; ++i) { MANY(MIX) }
  for (int i = 0; i < 999; ++i) { MANY(MIX) }
  a[I] = v;
}

// The objects link on every processor, and need nothing from outside.
// RUN: %opt kernel=two_loops local=64 width=8 cores=2 emit=code > %t
// RUN: llvm-nm %t | FileCheck %s --check-prefix=LINKED --implicit-check-not=" U "
// RUN: %opt kernel=two_loops local=64 width=4 cores=2 emit=code target=aarch64 > %t
// RUN: llvm-nm %t | FileCheck %s --check-prefix=LINKED --implicit-check-not=" U "
// LINKED: T kernel.two_loops
// LINKED: t kernel.two_loops.part1
// RUN: llvm-readelf --symbols %t | grep "HIDDEN.*kernel.two_loops.part1"

// A debugger sees the functions of the source.
// RUN: %opt kernel=two_loops local=64 width=8 "options=-g -O2" | not grep "^define.*part1"

// RUN: %opt kernel=small local=64 | not grep "\.part1"
kernel void small(global uint* a, uint k) {
  uint v = a[I];
  for (int i = 0; i < 1000; ++i) { MIX }
  for (int i = 0; i < 999; ++i) { MIX }
  a[I] = v;
}

// These branches take little longer than a call.
// RUN: %opt kernel=brief_branches local=64 width=1 | not grep "\.part1"
kernel void brief_branches(global uint* a, uint k) {
  uint v = a[I];
  if (v & 1) { MANY(MIX) }
  if (v & 2) { MANY(MIX) }
  if (v & 4) { MANY(MIX) }
  a[I] = v;
}

// The addresses of a private array's elements are not kept in registers across the loop over work-items.
// RUN: %stages kernel=many_addresses local=64 width=8 | grep " sink-addresses: changed"
// RUN: %stages kernel=small local=64 width=8 | grep " sink-addresses: unchanged"
kernel void many_addresses(global uint* a, uint k) {
  uint own[64], v = a[I], n = 0;
  MANY(own[n++] = MIX)
  a[I] = own[v % 64];
}

// Vectors are spilled to whole cache lines. A large kernel has its stack aligned for it, and a small one sees to that.
// RUN: %opt kernel=crowded local=64 width=16 target=x86-64-v4 emit=asm > %t
// RUN: grep "vmovaps.%%zmm.*(%%rsp)" %t
// RUN: not grep "vmovups.%%zmm.*(%%rsp)" %t
// RUN: FileCheck %s --check-prefix=ALIGNED < %t
// ALIGNED:      kernel.crowded.align:
// ALIGNED:      andq $-64, %rsp
// ALIGNED:      callq kernel.crowded
// ALIGNED:      heddle_entry = kernel.crowded.align
// RUN: %opt kernel=small local=64 width=8 emit=asm | grep "heddle_entry = kernel.small$"
kernel void crowded(global float* a, int n) {
  float sums[48] = {0};
  for (int i = 0; i < n; ++i) {
#pragma unroll
    for (int j = 0; j < 48; ++j) sums[j] += a[i * 64 + I] * j;
  }
#pragma unroll
  for (int j = 0; j < 48; ++j) a[j * 64 + I] = sums[j];
}

// Storing its results makes this part as large as it was before the cut.
// RUN: timeout 20 %opt kernel=many_results local=64 width=1 | grep "^define.*part1"
kernel void many_results(global uint* a, uint k) {
  uint own[192], n = 0, v = a[I];
  MANY(own[n++] = 0; own[n++] = 1; own[n++] = 2;)
  for (int i = 0; i < 1000; ++i) {
    n = 0;
    MANY(v = own[n] = own[n] * k + v; ++n; v = own[n] ^= v; ++n; v = own[n] = own[n] * v; ++n;)
  }
  n = 0;
  MANY(v = v * k + own[n++]; v = v * k + own[n++]; v = v * k + own[n++];)
  a[I] = v;
}
