#pragma once
#include "builtins/math/exponential.h"
#include "builtins/math/logarithm.h"

/// Powers and roots, as exp(y log x) in extended precision.
namespace heddle::builtins {

template <class T>
bool is_positive_finite(T x) {
  return bits(x) - 1 < bits(kInfinity<T>) - 1;
}

/// x^y for finite x > 0 and finite y.
template <class T>
T ordinary_power(T x, Extended<T> y) {
  const Extended<T> logarithm = extended_log(x);
  const Extended<T> product = exact_product(y.high, logarithm.high);
  const T low = mad(y.high, logarithm.low, mad(y.low, logarithm.high, product.low));
  const T high = limit(product.high, -kExpLimit<T>, kExpLimit<T>);
  return exp_times<T>({high, select(high == product.high, low, T{0})}, 1);
}

/// |x|^y where x or y is zero, infinite or a NaN, as pow() has it. Elsewhere, `ordinary`.
template <class T>
T power_at_limits(T size, T y, T ordinary) {
  const bool extreme = (size == 0) | (size == kInfinity<T>) | (fabs(y) == kInfinity<T>);
  T result = select(extreme, select((size < 1) == (y < 0), kInfinity<T>, T{0}), ordinary);
  result = select(__builtin_isunordered(size, y), size + y, result);
  return select((y == 0) | (size == 1), T{1}, result);
}

template <class T>
T finish_pow(T x, T y, T ordinary) {
  if (is_positive_finite(x) & (fabs(y) < kInfinity<T>)) [[likely]]
    return ordinary;
  const bool whole = trunc(y) == y;
  const bool odd = whole & (trunc(y / 2) != y / 2);
  const T size = power_at_limits(fabs(x), y, ordinary);
  return select((x < 0) & (x > -kInfinity<T>)&!whole, kNaN<T>, select(odd, copysign(size, x), size));
}

template <class T>
T pow(T x, T y) {
  if (y == 2) return x * x;  // Programs often spell a square so, and then this is all that is left.
  return finish_pow(x, y, ordinary_power(fabs(x), {y, T{-0.0}}));
}

template <class T>
T powr(T x, T y) {
  const T ordinary = ordinary_power(fabs(x), {y, T{-0.0}});
  if (is_positive_finite(x) & (fabs(y) < kInfinity<T>)) [[likely]]
    return ordinary;
  const bool undefined = (x < 0) | __builtin_isunordered(x, y) | ((y == 0) & !is_positive_finite(x)) | (x == 1);
  return select(undefined, kNaN<T>, power_at_limits(fabs(x), y, ordinary));
}

template <class T>
Extended<T> extended_integer(int n) {
  if constexpr (kSingle<T>)
    return ordered_sum(static_cast<T>(n & ~0xff), static_cast<T>(n & 0xff));
  else
    return {static_cast<T>(n), T{-0.0}};
}

template <class T>
T pown(T x, int n) {
  if (n == 2) return x * x;
  const Extended<T> y = extended_integer<T>(n);
  T size = ordinary_power(fabs(x), y);
  if (!is_positive_finite(fabs(x))) [[unlikely]]
    size = power_at_limits(fabs(x), y.high, size);
  return select((n & 1) != 0, copysign(size, x), size);
}

template <class T>
T rootn(T x, int n) {
  const Extended<T> degree = extended_integer<T>(n);
  const T y = 1 / degree.high;
  T size = ordinary_power(fabs(x), {y, mad(-y, degree.low, fma(-y, degree.high, T{1})) * y});
  if (!is_positive_finite(fabs(x))) [[unlikely]]
    size = power_at_limits(fabs(x), y, size);
  return select((n & 1) != 0, copysign(size, x), select((n == 0) | (x < 0), kNaN<T>, size));
}

template <class T>
T cbrt(T x) {
  // |x| is 2^(3 q) m, with m between 1/3 and 3.
  const auto [exponent, f] = split(fabs(x));
  const Rounded<T> q = rounded_product(exponent, T{1} / 3);
  const T rest = mad(q.value, T{-3}, exponent);
  const T m = (1 + f) * horner(rest, T{1}, T{0.75}, T{0.25});
  // Newton's steps for m^(-1/3) need no division. The last step is for the root itself.
  T inverse = horner(f, T{1}, static_cast<T>(-0.3440), static_cast<T>(0.1960)) *
              horner(rest, T{1}, static_cast<T>(-0.23311), static_cast<T>(0.02681));
  for (int step = 0; step < (kSingle<T> ? 1 : 3); step++)
    inverse = mad(mad(-m * inverse, inverse * inverse, T{1}), inverse * (T{1} / 3), inverse);
  const T square = inverse * inverse;
  const T rough = m * square;
  const T root = mad(fma(-rough, rough * rough, m), square * (T{1} / 3), rough);
  const T size = root * bit_cast<T>(bits<T>(1) + (q.low_bits << kMantissa<T>));
  return select(fabs(exponent) < kInfinity<T>, copysign(size, x), x + x);
}

template <class T>
T hypot(T x, T y) {
  // Scaled so that the larger square neither overflows nor underflows.
  constexpr T kLarge = by_type<T>(0x1p50, 0x1p450);
  constexpr T kFactor = by_type<T>(0x1p90, 0x1p600);
  const T larger = max(fabs(x), fabs(y));
  const T factor = select(larger > kLarge, 1 / kFactor, select(larger < 1 / kLarge, kFactor, T{1}));
  const T inverse = bit_cast<T>(2 * bits<T>(1) - bits(factor));
  const T length = sqrt(mad(x * factor, x * factor, (y * factor) * (y * factor))) * inverse;
  return select((fabs(x) == kInfinity<T>) | (fabs(y) == kInfinity<T>), kInfinity<T>, length);
}

/// A stage, so that it is not hoisted out of its rare branch here.
STAGE static float exact_rsqrt(float x) { return 1 / sqrt(x); }

/// For a CPU whose divider is far slower than its multipliers. Halving the bits gives a guess, a tuned Newton step
/// takes it to 10 bits, and a third-order step to within 1.4 ULP.
inline float iterated_rsqrt(float x) {
  float y = bit_cast<float>(0x5f1ffff9 - (bits(x) >> 1));
  y = 0.703952253F * y * mad(-x * y, y, 2.38924456F);
  const float error = mad(-x * y, y, 1.0F);
  y = mad(y * error, mad(error, 0.375F, 0.5F), y);
  if (!is_positive_normal(x)) [[unlikely]]
    y = exact_rsqrt(x);
  return y;
}

/// With relaxed math, and native_powr.
inline float fast_powr(float x, float y) { return exp2(y * log2(x)); }
inline float fast_pow(float x, float y) { return y == 2 ? x * x : finish_pow(x, y, fast_powr(fabs(x), y)); }

}  // namespace heddle::builtins
