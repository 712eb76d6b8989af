// RUN: %opt local=64 emit=asm | FileCheck %s --check-prefix=AVX2
// AVX2: vfmadd{{.*}}ymm
// RUN: %opt local=64 emit=asm target=x86-64-v4 | FileCheck %s --check-prefix=AVX512
// AVX512: vfmadd{{.*}}zmm
// RUN: %opt local=64 emit=asm target=x86-64 | FileCheck %s --check-prefix=SSE
// SSE: mulps
// RUN: %opt local=64 emit=asm target=aarch64 | FileCheck %s --check-prefix=NEON
// NEON: fmla v{{[0-9]+}}.4s
// RUN: %opt local=64 options=-cl-opt-disable | FileCheck %s --check-prefix=DEBUG
// DEBUG-NOT: x float>
kernel void k(global float* a, global float* b) { a[get_global_id(0)] += a[get_global_id(0)] * b[get_global_id(0)]; }
