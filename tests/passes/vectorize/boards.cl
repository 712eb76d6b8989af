// ARMv7 has no instruction for any of this, and must call no library for it.
// RUN: %opt kernel=lacking local=64 emit=asm target=armv7 > %t
// RUN: FileCheck %s --check-prefix=ARM < %t
// RUN: not grep -P "\tbl\t" %t
// RUN: %opt kernel=lacking general=1 width=1 emit=asm target=armv7 | not grep -P "\tbl\t"
// ARM: vadd.f32 q
kernel void lacking(global float* x, global long* n, global int* m, long by) {
  size_t i = get_global_id(0);
  x[i] = floor(x[i]) + ceil(x[i]) + rint(x[i]) + round(x[i]) + fmin(x[i], by) + fmax(x[i], n[i]) + fma(x[i], x[i], 1);
  n[i] = n[i] / by + n[i] % 1000 + (long)x[i] + (ulong)vload_half(i, (global half*)m);
  m[i] = m[i] / (int)by + m[i] % m[i + 1] + i / get_local_size(1);
}

// NEON would flush subnormal floats, and the mode that makes the other unit agree would flush doubles too.
// RUN: %opt kernel=doubles local=64 emit=asm target=armv7 | not grep "f32.q"
// RUN: %opt kernel=doubles local=64 emit=remarks target=armv7 | grep "it uses double"
// RUN: %opt kernel=doubles local=64 emit=asm target=armv7 options=-cl-denorms-are-zero | grep "vmul.f32.q"
kernel void doubles(global float4* x, global double* y) {
  x[get_global_id(0)] *= x[get_global_id(0)];
  y[get_global_id(0)] *= 3;
}

// A mask's lanes do not leave NEON one by one.
// RUN: %opt kernel=masked local=64 skip=rivals emit=asm target=armv7 | not grep "vmov.u16"
kernel void masked(global float* x) {
  while (x[get_global_id(0)] > 1) x[get_global_id(0)] *= 0.3f;
}

// RUN: %opt kernel=plain local=64 emit=asm target=rv64gc | FileCheck %s --check-prefix=SCALAR --implicit-check-not=vset
// SCALAR: fmadd.s
// RUN: %opt kernel=plain local=64 emit=asm target=rv64gcv | FileCheck %s --check-prefix=V128
// V128: vsetivli zero, 4, e32, m1
// V128: vfm{{add|acc}}.vv
// RUN: %opt kernel=plain local=64 emit=asm target=rv64gcv_zvl256b | FileCheck %s --check-prefix=V256
// V256: vsetivli zero, 8, e32, m1
kernel void plain(global float* a, global float* b) { a[get_global_id(0)] += a[get_global_id(0)] * b[get_global_id(0)]; }

// RUN: %opt emit=ir target=armv7 | grep 'target triple = "spir-'
