// Routines on NVIDIA's approximate instructions. Of those for float, only exp2 is within the bound for full precision.
#include "builtins/math/power.h"

namespace heddle::builtins {

float approximate_exp2(float) asm("llvm.nvvm.ex2.approx.f32");
float approximate_log2(float) asm("llvm.nvvm.lg2.approx.f");
float approximate_sin(float) asm("llvm.nvvm.sin.approx.f");
float approximate_cos(float) asm("llvm.nvvm.cos.approx.f");

double approximate_rsqrt(double) asm("llvm.nvvm.rsqrt.approx.ftz.d");

SLOW_PATH static double exact_rsqrt(double x) { return 1 / sqrt(x); }

/// The instruction gives 20 bits, and one step of Halley's method triples them.
double gpu_rsqrt(double x) EXPORT_AS("rsqrt.f64");
double gpu_rsqrt(double x) {
  constexpr uint32_t kLeast = 0x01000000, kEnd = 0x7f000000;  // Of the high word. Between them the square is normal.
  if (static_cast<uint32_t>(bit_cast<uint64_t>(x) >> 32) - kLeast >= kEnd - kLeast) [[unlikely]]
    return exact_rsqrt(x);
  const double guess = approximate_rsqrt(x);
  const double error = fma(-x, guess * guess, 1.0);
  return fma(fma(error, 0.375, 0.5), error * guess, guess);
}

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
