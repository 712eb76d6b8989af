// float routines on NVIDIA's approximate instructions. Only exp2 is within the bound for full precision.
#include "builtins/math/power.h"

namespace heddle::builtins {

float approximate_exp2(float) asm("llvm.nvvm.ex2.approx.f32");
float approximate_log2(float) asm("llvm.nvvm.lg2.approx.f");
float approximate_sin(float) asm("llvm.nvvm.sin.approx.f");
float approximate_cos(float) asm("llvm.nvvm.cos.approx.f");

#define ROUTINE(name, parameters, result)              \
  float gpu_##name parameters EXPORT_AS(#name ".f32"); \
  float gpu_##name parameters { return result; }

ROUTINE(exp2, (float x), approximate_exp2(x))
ROUTINE(fast_exp, (float x), approximate_exp2(kLog2E<float>* x))
ROUTINE(fast_exp10, (float x), approximate_exp2(3.32192809F * x))
ROUTINE(fast_log2, (float x), approximate_log2(x))
ROUTINE(fast_log, (float x), kLn2<float>* approximate_log2(x))
ROUTINE(fast_log10, (float x), 0.301029996F * approximate_log2(x))
ROUTINE(fast_sin, (float x), approximate_sin(x))
ROUTINE(fast_cos, (float x), approximate_cos(x))
ROUTINE(fast_powr, (float x, float y), approximate_exp2(y* approximate_log2(x)))
ROUTINE(fast_pow, (float x, float y), y == 2 ? x * x : finish_pow(x, y, gpu_fast_powr(fabs(x), y)))

Vector<float, 2> gpu_fast_sincos(float x) EXPORT_AS("fast_sincos.f32");
Vector<float, 2> gpu_fast_sincos(float x) { return {approximate_sin(x), approximate_cos(x)}; }

}  // namespace heddle::builtins
