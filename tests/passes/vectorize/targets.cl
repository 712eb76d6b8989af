// RUN(AVX2) local=64 emit=asm
// AVX2: vfmadd{{.*}}ymm
// RUN(AVX512) local=64 emit=asm target=x86-64-v4
// AVX512: vfmadd{{.*}}zmm
// RUN(SSE) local=64 emit=asm target=x86-64
// SSE: mulps
// RUN(NEON) local=64 emit=asm target=aarch64
// NEON: fmla v{{[0-9]+}}.4s
// RUN(DEBUG) local=64 options=-cl-opt-disable
// DEBUG-NOT: x float>
kernel void k(global float* a, global float* b) { a[get_global_id(0)] += a[get_global_id(0)] * b[get_global_id(0)]; }
