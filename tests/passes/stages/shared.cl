// For each stage that all targets share: a kernel that it changes, and one that it must leave alone.
#define I get_global_id(0)
#define T get_local_id(0)
#define X16(s) s s s s s s s s s s s s s s s s
void large(int* p) { X16(X16(X16(*p = *p * 3 + (*p >> 5);))) }

// RUN: %stages kernel=narrow_components | grep " narrow-components: changed"
// RUN: %stages kernel=not_narrow_components | not grep " narrow-components: changed"
kernel void narrow_components(global int2* a) { a[I / 2].x = 1; }
kernel void not_narrow_components(global int2* a) { a[I] = 1; }

// RUN: %stages kernel=settle_fast_math options=-cl-fast-relaxed-math | grep " settle-fast-math: changed"
// RUN: %stages kernel=settle_fast_math | not grep " settle-fast-math: changed"
kernel void settle_fast_math(global float* a) { a[I] = a[I] * 3 + a[I] * 5; }

// RUN: %stages kernel=fix_contraction | grep " fix-contraction: changed"
// RUN: %stages kernel=not_fix_contraction | not grep " fix-contraction: changed"
kernel void fix_contraction(global float* a) { a[I] = a[I] * 3 + 1; }
kernel void not_fix_contraction(global float* a) { a[I] *= 3; }

// RUN: %stages kernel=realign_variables | grep " realign-variables: changed"
// RUN: %stages kernel=not_realign_variables | not grep " realign-variables: changed"
kernel void realign_variables(global int* a, int n) {
  int own[4] __attribute__((aligned(512))) = {0};
  own[n] = 1;
  a[I] = own[a[I]];
}
kernel void not_realign_variables(global int* a, int n) {
  int own[4] __attribute__((aligned(16))) = {0};
  own[n] = 1;
  a[I] = own[a[I]];
}

// RUN: %stages kernel=specialise_arguments fix=1,7 | grep " specialise-arguments: changed"
// RUN: %stages kernel=specialise_arguments | not grep " specialise-arguments: changed"
kernel void specialise_arguments(global int* a, int n) { a[I] /= n; }

// Others can see global memory.
// RUN: %stages kernel=private_volatile | grep " private-volatile: changed"
// RUN: %stages kernel=not_private_volatile | not grep " private-volatile: changed"
kernel void private_volatile(global int* a, int n) {
  volatile int own = a[I];
  a[I] = own * own;
}
kernel void not_private_volatile(global int* a, int n) {
  volatile global int* p = a + I;
  *p = *p * *p;
}

// A callee could write through an address that was stored.
// RUN: %stages kernel=mirror_variables | grep " mirror-variables: changed"
// RUN: %stages kernel=not_mirror_variables | not grep " mirror-variables: changed"
kernel void mirror_variables(global int* a, int n) {
  int own[2] = {n, a[I]};
  large(own), large(own);
  a[I] = own[1] * own[1];
}
kernel void not_mirror_variables(global int* a, int n) {
  int own[2] = {n, a[I]};
  *(global ulong*)a = (ulong)own;
  large(own), large(own);
  a[I] = own[1] * own[1];
}

// RUN: %stages kernel=narrow_counters | grep " narrow-counters: changed"
// RUN: %stages kernel=not_narrow_counters | not grep " narrow-counters: changed"
kernel void narrow_counters(global int* a, int n) { for (int i = I; i < n; i += get_global_size(0)) a[i] = 1; }
kernel void not_narrow_counters(global int* a, int n) { for (size_t i = I; i < n; i += get_global_size(0)) a[i] = 1; }

// Unrolled, a nest of barriers would be too many regions to compile quickly.
// RUN: %stages kernel=unroll_small_loops | grep " unroll-small-loops: changed"
// RUN: %stages kernel=not_unroll_small_loops | not grep " unroll-small-loops: changed"
kernel void unroll_small_loops(global int* a, int n) { for (int i = 0; i < 3; i++) a[I] += a[I + 64 * i]; }
kernel void not_unroll_small_loops(global int* a, int n) {
  for (int i = 1; i < 8; i *= 2)
    for (int j = i; j > 0; j /= 2) {
      a[T] += a[T ^ j];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// RUN: %stages kernel=check_kernel checked=1 | grep " check-kernel: changed"
// RUN: %stages kernel=check_kernel | not grep " check-kernel: changed"
kernel void check_kernel(global int* a, int n) { a[I] = n; }
