// What a Vulkan driver may lack or get wrong: exact division and roots, `half` and `double`. And the native_ functions.
#include "builtins/math/exact.h"
#include "builtins/math/power.h"
#include "builtins/math/soft_float.h"

namespace heddle::builtins {

// The driver's own instructions. Vulkan bounds their errors as OpenCL does those of relaxed math.
[[gnu::const]] float rough_exp2(float) EXPORT_AS("rough.exp2");
[[gnu::const]] float rough_log2(float) EXPORT_AS("rough.log2");
[[gnu::const]] float rough_sin(float) EXPORT_AS("rough.sin");
[[gnu::const]] float rough_cos(float) EXPORT_AS("rough.cos");
[[gnu::const]] float rough_sqrt(float) EXPORT_AS("rough.sqrt");
[[gnu::const]] float rough_rsqrt(float) EXPORT_AS("rough.rsqrt");
[[gnu::const]] double rough_rsqrt(double) EXPORT_AS("rough.rsqrt.f64");
[[gnu::const]] float rough_divide(float, float) EXPORT_AS("rough.divide");
[[gnu::const]] double rough_divide(double, double) EXPORT_AS("rough.divide.f64");

namespace {

using Single = SoftFloat<float>;
using Double = SoftFloat<double>;

/// Whether no step of the iterations below can overflow, or lose bits by underflow.
template <class T>
bool is_moderate(T x) {
  constexpr int kReach = (kBias<T> - 2 * kMantissa<T> - 3) / 2;
  return (fabs(x) >= power_of_two<T>(-kReach)) & (fabs(x) <= power_of_two<T>(kReach));
}

/// Markstein's method. The driver's reciprocal has at least a float's precision, and each step doubles that.
template <class T>
T exact_divide(T a, T b) {
  if (!(is_moderate(b) & (is_moderate(a) | (a == 0)))) [[unlikely]]
    return bit_cast<T>(SoftFloat<T>::divide(bits(a), bits(b)));
  T r = rough_divide(T{1}, b);
  for (int step = 0; step < (kSingle<T> ? 1 : 2); ++step) r = fma(fma(-b, r, T{1}), r, r);
  const T first = a * r;
  const T second = fma(fma(-b, first, a), r, first);
  return select(a == 0, first, fma(fma(-b, second, a), r, second));
}

template <class T>
T exact_sqrt(T x) {
  if (!(is_moderate(x) & (x > 0))) [[unlikely]]
    return x == 0 ? x : bit_cast<T>(SoftFloat<T>::square_root(bits(x)));
  const T guess = rough_rsqrt(x);
  T root = x * guess, half_inverse = guess * T{0.5};
  for (int step = 0; step < (kSingle<T> ? 1 : 2); ++step) {
    const T error = fma(-root, half_inverse, T{0.5});
    root = fma(root, error, root);
    half_inverse = fma(half_inverse, error, half_inverse);
  }
  return fma(fma(-root, root, x), half_inverse, root);
}

/// Vulkan bounds the error only for divisors whose reciprocal is normal.
float divide_in_full_range(float a, float b) {
  const float scale = select(fabs(b) > 0x1p126F, 0.25F, select(fabs(b) < kLeastNormal<float>, 0x1p24F, 1.0F));
  return rough_divide(a * scale, b * scale);
}

/// The steps of a remainder are exact only if no last place of the divisor is subnormal, since those may be flushed.
/// This scales the operands until that is so, and returns the factor that undoes it.
float lift_for_remainder(float& x, float& y) {
  constexpr float kLift = 0x1p24F;
  if (!((fabs(y) < kLeastNormal<float> * kLift) & (y != 0) & (fabs(x) < kInfinity<float>))) [[likely]]
    return 1;
  y *= kLift;
  x = copysign(shorten_quotient(fabs(x), fabs(y)) * kLift, x);
  return 1 / kLift;
}

float lifted_fmod(float x, float y) {
  const float factor = lift_for_remainder(x, y);
  return fmod(x, y) * factor;
}

Vector<float, 2> lifted_remquo(float x, float y) {
  const float factor = lift_for_remainder(x, y);
  const Vector<float, 2> both = remquo(x, y);
  return {both.x * factor, both.y};
}

float half_to_float(uint32_t half) {
  const uint32_t size = half & 0x7fff;
  const uint32_t normal = (size << 13) + select<uint32_t>(size >= 0x7c00, 224 << 23, 112 << 23);
  const uint32_t subnormal = bits(static_cast<float>(size) * 0x1p-24F);
  return bit_cast<float>(select(size < 0x400, subnormal, normal) | (half & 0x8000) << 16);
}

uint32_t float_to_half(float x) {
  const uint32_t size = bits(x) & 0x7fffffff;
  const uint32_t normal = min<uint32_t>((size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00);
  const uint32_t subnormal = bits(fabs(x) + 0.5F) - bits(0.5F);  // The sum's last place is that of a subnormal half.
  const uint32_t number = select(size < bits(0x1p-14F), subnormal, normal);
  return select(size > Single::kInfinite, 0x7e00 | (size >> 13 & 0x3ff), number) | (bits(x) >> 16 & 0x8000);
}

/// Rounded to odd, so that rounding it again to half does no harm.
float double_to_odd_float(uint64_t x) {
  constexpr uint64_t kDropped = (uint64_t{1} << 29) - 1;
  return static_cast<float>(bit_cast<double>((x | ((x & kDropped) + kDropped)) & ~kDropped));
}

uint64_t truncate(uint64_t x) {
  const int exponent = static_cast<int>(Double::size(x) >> 52) - kBias<double>;
  return exponent < 0 ? x & Double::kSign : x & ~((uint64_t{1} << max(52 - exponent, 0)) - 1);
}

uint64_t round_down(uint64_t x) {
  const uint64_t whole = truncate(x);
  return x & Double::kSign && whole != x ? Double::add(whole, bits(-1.0)) : whole;
}

uint64_t round_to_even(uint64_t x) {
  constexpr uint64_t kWhole = bits(0x1p52);
  if (Double::size(x) >= kWhole) return x;
  return (x & Double::kSign) | Double::from_unsigned(Double::add(Double::size(x), kWhole) - kWhole);
}

uint64_t from_signed(uint64_t value) {
  return (value & Double::kSign) | Double::from_unsigned(value & Double::kSign ? -value : value);
}

float rough_powr(float x, float y) { return rough_exp2(y * rough_log2(x)); }

}  // namespace

#define ROUTINE(type, name, suffix, parameters, ...)     \
  type export_##name parameters EXPORT_AS(#name suffix); \
  type export_##name parameters { return __VA_ARGS__; }

ROUTINE(float, exact_divide, ".f32", (float a, float b), exact_divide(a, b))
ROUTINE(double, exact_divide, ".f64", (double a, double b), exact_divide(a, b))
ROUTINE(float, exact_sqrt, ".f32", (float x), exact_sqrt(x))
ROUTINE(double, exact_sqrt, ".f64", (double x), exact_sqrt(x))
ROUTINE(float, full_range_divide, "", (float a, float b), divide_in_full_range(a, b))
ROUTINE(float, fmod, ".f32", (float x, float y), lifted_fmod(x, y))
ROUTINE(auto, remquo, ".f32", (float x, float y), lifted_remquo(x, y))
ROUTINE(float, remainder, ".f32", (float x, float y), lifted_remquo(x, y).x)
ROUTINE(double, rsqrt, ".f64", (double x), 1 / sqrt(x))

ROUTINE(float, half_to_float, "", (uint32_t half), half_to_float(half))
ROUTINE(uint32_t, float_to_half, "", (float x), float_to_half(x))
ROUTINE(float, double_to_odd_float, "", (uint64_t x), double_to_odd_float(x))

// These take bits, so that the optimiser cannot put the operations back that they stand for.
ROUTINE(uint64_t, soft_add, "", (uint64_t a, uint64_t b), Double::add(a, b))
ROUTINE(uint64_t, soft_multiply, "", (uint64_t a, uint64_t b), Double::multiply(a, b))
ROUTINE(uint64_t, soft_divide, "", (uint64_t a, uint64_t b), Double::divide(a, b))
ROUTINE(uint64_t, soft_sqrt, "", (uint64_t x), Double::square_root(x))
ROUTINE(uint32_t, soft_compare, "", (uint64_t a, uint64_t b), Double::compare(a, b))
ROUTINE(uint64_t, soft_extend, "", (uint32_t x), Double::convert<float>(x))
ROUTINE(uint32_t, soft_narrow, "", (uint64_t x), Single::convert<double>(x))
ROUTINE(uint64_t, soft_from_signed, "", (uint64_t x), from_signed(x))
ROUTINE(uint64_t, soft_from_unsigned, "", (uint64_t x), Double::from_unsigned(x))
ROUTINE(uint64_t, soft_to_integer, "", (uint64_t x), Double::to_integer(x))
ROUTINE(uint64_t, soft_trunc, "", (uint64_t x), truncate(x))
ROUTINE(uint64_t, soft_floor, "", (uint64_t x), round_down(x))
ROUTINE(uint64_t, soft_ceil, "", (uint64_t x), round_down(x ^ Double::kSign) ^ Double::kSign)
ROUTINE(uint64_t, soft_roundeven, "", (uint64_t x), round_to_even(x))

ROUTINE(float, fast_sqrt, ".f32", (float x), rough_sqrt(x))
ROUTINE(float, fast_rsqrt, ".f32", (float x), rough_rsqrt(x))
ROUTINE(float, fast_exp2, ".f32", (float x), rough_exp2(x))
ROUTINE(float, fast_exp, ".f32", (float x), rough_exp2(x* kLog2E<float>))
ROUTINE(float, fast_exp10, ".f32", (float x), rough_exp2(3.32192809F * x))
ROUTINE(float, fast_log2, ".f32", (float x), rough_log2(x))
ROUTINE(float, fast_log, ".f32", (float x), rough_log2(x) * kLn2<float>)
ROUTINE(float, fast_log10, ".f32", (float x), 0.301029996F * rough_log2(x))
ROUTINE(float, fast_sin, ".f32", (float x), rough_sin(x))
ROUTINE(float, fast_cos, ".f32", (float x), rough_cos(x))
ROUTINE(float, fast_powr, ".f32", (float x, float y), rough_powr(x, y))
ROUTINE(float, fast_pow, ".f32", (float x, float y), y == 2 ? x * x : finish_pow(x, y, rough_powr(fabs(x), y)))
ROUTINE(auto, fast_sincos, ".f32", (float x), Vector<float, 2>{rough_sin(x), rough_cos(x)})

}  // namespace heddle::builtins
