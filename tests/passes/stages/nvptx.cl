// For each stage of NVIDIA's target: a kernel that it changes, and one that it must leave alone.
#define I get_global_id(0)
#define T get_local_id(0)

// RUN: %stages kernel=relax_divisions target=sm_90 local=256 | grep " relax-divisions: changed"
// RUN: %stages kernel=relax_divisions target=sm_90 local=256 options=-cl-fp32-correctly-rounded-divide-sqrt | not grep " relax-divisions: changed"
kernel void relax_divisions(global float* a) { a[I] /= a[0]; }

// RUN: %stages kernel=unroll_loops target=sm_90 local=256 | grep " unroll-loops: changed"
// RUN: %stages kernel=not_unroll_loops target=sm_90 local=256 | not grep " unroll-loops: changed"
kernel void unroll_loops(global int* a, global int* b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += b[i * n + I];
  a[I] = sum;
}
kernel void not_unroll_loops(global int* a, global int* b, int n) { a[I] = b[I]; }

// RUN: %stages kernel=register_arrays target=sm_90 local=256 | grep " register-arrays: changed"
// RUN: %stages kernel=not_register_arrays target=sm_90 local=256 | not grep " register-arrays: changed"
kernel void register_arrays(global int* a, int n) {
  int own[4] = {n, n + 1, n * 3, a[I]};
  own[a[0] & 3] += 1;
  a[I] = own[a[I] & 3];
}
kernel void not_register_arrays(global int* a, int n) {
  int own[400] = {n};
  own[a[0]] += 1;
  a[I] = own[a[I]];
}

// RUN: %stages kernel=interleave target=sm_90 local=256 width=2 | grep " interleave: changed"
// RUN: %stages kernel=interleave target=sm_90 local=256 width=1 | not grep " interleave: changed"
kernel void interleave(global int* a, global int* b, int n) { a[I] = b[I] + n; }

// RUN: %stages kernel=skip_subnormal_scaling target=sm_90 local=256 | grep " skip-subnormal-scaling: changed"
// RUN: %stages kernel=not_skip_subnormal_scaling target=sm_90 local=256 | not grep " skip-subnormal-scaling: changed"
kernel void skip_subnormal_scaling(global float* a) { a[I] = rsqrt(a[I] * a[I] + 1); }
kernel void not_skip_subnormal_scaling(global float* a) { a[I] = rsqrt(a[I]); }

// RUN: %stages kernel=convert_by_sums target=sm_90 local=256 | grep " convert-by-sums: changed"
// RUN: %stages kernel=not_convert_by_sums target=sm_90 local=256 | not grep " convert-by-sums: changed"
kernel void convert_by_sums(global float* a, global uchar* b, global int* c) { a[I] = b[I]; }
kernel void not_convert_by_sums(global float* a, global uchar* b, global int* c) { a[I] = c[I]; }

// A division becomes an instruction of the card's own, which says nothing about groups.
// RUN: %stages kernel=interleave_division target=sm_90 local=256 width=2 | grep " interleave: changed"
kernel void interleave_division(global float* a, global float* b) { a[I] /= b[I]; }

// The card's own routine serves also beside a portable one.
// RUN: %opt kernel=own_routine target=sm_90 local=256 emit=asm | grep ex2.approx
kernel void own_routine(global float* a) { a[I] = exp(a[I]) + log(a[I]); }

// The assembler saves no registers for blocks that the launch does not have.
// RUN: %opt kernel=interleave target=sm_90 local=64 global=65536 emit=asm | grep "minnctapersm 8"
// RUN: %opt kernel=interleave target=sm_90 local=64 global=131072 emit=asm | not grep minnctapersm

// The byte is not the first of the four, and needs a load of its own.
// RUN: %opt kernel=punned_addresses target=sm_90 local=256 emit=asm | grep -c ld.global | grep -x 2
// RUN: %stages kernel=interleave target=sm_90 local=256 | not grep " punned-addresses: changed"
kernel void punned_addresses(global uint* out, global const uchar* in, int n) {
  int i = (int)I * n;
  ((global uchar4*)out)[I] = add_sat(((global const uchar4*)in)[i], (uchar4)n);
  if (in[i] > 100) out[1000 + I] = n;
}

// RUN: %stages kernel=reducible_loops target=sm_90 local=256 | grep " reducible-loops: changed"
// RUN: %stages kernel=interleave target=sm_90 local=256 | not grep " reducible-loops: changed"
kernel void reducible_loops(global int* a, int n) {
  int i = 0;
  if (a[I] > 5) goto inside;
  for (; i < n; ++i) {
    a[I] += 7;
  inside:
    a[I + 999 * i] *= 3;
  }
}

// RUN: %opt kernel=high_half target=sm_90 local=256 emit=asm | grep "shr.u64 .shifted"
kernel void high_half(global uint* a, global uint* b, uint n) { a[I] = n * mul_hi((uint)I % 64, b[I % 64]); }

// RUN: %opt kernel=repeated_term target=sm_90 local=256 emit=asm | grep "mul.wide.u32 .product"
// RUN: %opt kernel=single_term target=sm_90 local=256 emit=asm | not grep "mul.wide.u32 .product"
kernel void repeated_term(global uint* a, global uint* b) {
  for (uint i = 0; i < I % 5; ++i) a[I] += (b[I] >> 7) / 7;
}
kernel void single_term(global uint* a, global uint* b) { a[I] += (b[I] >> 7) / 7; }

// RUN: %opt kernel=logic_tables target=sm_90 local=256 emit=asm | grep -c "lop3.b32.* 232;" | grep -x 1
// RUN: %stages kernel=not_logic_tables target=sm_90 local=256 | not grep " logic-tables: changed"
kernel void logic_tables(global uint* a, uint x, uint y) { a[I] = (a[I] & x) | (y & (a[I] ^ x)); }
kernel void not_logic_tables(global uint* a, uint x, uint y, uint z) { a[I] = (a[I] & x) | (y & (z ^ x)); }

// RUN: %opt kernel=narrow_conversions target=sm_90 local=256 emit=asm | grep cvt.rn.f32.u32
// RUN: %stages kernel=not_narrow_conversions target=sm_90 local=256 | not grep " narrow-conversions: changed"
kernel void narrow_conversions(global float* a, ulong n) { a[I] = (uint)(n * I >> 32); }
kernel void not_narrow_conversions(global float* a, global long* b) { a[I] = (ulong)(b[I] >> 32); }

// RUN: %stages kernel=keep_bytes_apart target=sm_90 local=256 | grep " keep-bytes-apart: changed"
// RUN: %stages kernel=not_keep_bytes_apart target=sm_90 local=256 | not grep " keep-bytes-apart: changed"
kernel void keep_bytes_apart(global int* a, global uchar* key, global uchar* text, int n) {
  int found = 0;
  for (int i = 0; i < n; i++) found += text[I + i] == key[0] || text[I + i] == key[1];
  a[I] = found;
}
kernel void not_keep_bytes_apart(global int* a, global uchar* key) { a[I] = key[0] * key[1]; }

// In a deep plan, and only if the loop writes nothing. Only aligned rows get wide loads.
// RUN: %opt kernel=predicate_rounds target=sm_90 local=256 fix=0xFFFFFFFF,2 options=-DPITCH=32 emit=asm | grep -c "@.*nc.v4" | grep -x 4
// RUN: %opt kernel=predicate_rounds target=sm_90 local=256 fix=0xFFFFFFFF,2 emit=asm | grep -c "@.*nc.b32" | grep -x 16
// RUN: %stages kernel=predicate_rounds target=sm_90 local=256 | not grep " predicate-rounds: changed"
// RUN: %stages kernel=not_predicate_rounds target=sm_90 local=256 fix=0xFFFFFFFF,2 | not grep " predicate-rounds: changed"
#ifndef PITCH
#define PITCH 33
#endif
kernel void predicate_rounds(global float* a, global float* rows, global int* lengths) {
  float sum = 0;
  for (int k = 0; k < lengths[I]; k++) sum += rows[I * PITCH + k];
  a[I] = sum;
}
kernel void not_predicate_rounds(global float* a, global float* rows, global int* lengths) {
  for (int k = 0; k < lengths[I]; k++) a[I * PITCH + k] = rows[I * PITCH + k] * 2;
}

// Only a deep plan unrolls rounds of many look-ups fully.
// RUN: %opt kernel=look_ups target=sm_90 local=256 emit=asm | grep -c ld.global.nc | grep -x 32
// RUN: %opt kernel=look_ups target=sm_90 local=256 fix=0xFFFFFFFF,2 emit=asm | grep -c ld.global.nc | grep -x 96
kernel void look_ups(global uint* a, global uint* table) {
  uint x = a[I];
  for (int round = 0; round < 12; round++) {
    uint y = 0;
#pragma unroll
    for (int j = 0; j < 8; j++) y += table[16 * j + (x >> 4 * j & 15)];
    x = y;
  }
  a[I] = x;
}

// RUN: %opt kernel=invariant_divisors target=sm_90 local=256 emit=asm | grep -cE "(div|rem)\.[us]64" | grep -x 1
// RUN: %opt kernel=invariant_divisors target=sm_90 local=256 emit=asm | grep mul.hi.u64
// RUN: %stages kernel=not_invariant_divisors target=sm_90 local=256 | not grep " invariant-divisors: changed"
kernel void invariant_divisors(global ulong* a, ulong m) {
  for (ulong x = a[I]; x > 1; x = x * x % m) a[I] += x / m;
}
kernel void not_invariant_divisors(global ulong* a, ulong m) {
  for (ulong x = a[I]; x > 1; x = m % x) a[I] += x;
}
// For some products of 128 bits the back end wants a library call.
// RUN: %opt kernel=invariant_divisors target=sm_90 local=256 emit=llvm | not grep "mul.* i128"
