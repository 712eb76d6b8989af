#pragma once
#include "builtins/math/polynomials.h"

/// Logarithms and inverse hyperbolic functions. Each writes its argument as 2^e (1 + f), with 1 + f between
/// sqrt(1/2) and sqrt(2).
namespace heddle::builtins {

template <class T>
struct Split {
  T exponent;
  T fraction;
};

template <class T>
Split<T> split_normal(T x) {
  constexpr Bits<T> kStart = bits(static_cast<T>(0.7071067811865476));
  constexpr Bits<T> kMask = (Bits<T>{1} << kMantissa<T>)-1;
  const Bits<T> moved = bits(x) - kStart;
  const T fraction = bit_cast<T>((moved & kMask) + kStart) - 1;
  if constexpr (kSingle<T>) {
    return {static_cast<T>(static_cast<int32_t>(moved) >> kMantissa<T>), fraction};
  } else {
    // AVX2 can neither shift nor convert signed 64-bit integers.
    const Bits<T> biased = (moved + bits<T>(1)) >> kMantissa<T>;
    return {bit_cast<T>(biased | bits(kRounder<T>)) - (kRounder<T> + kBias<T>), fraction};
  }
}

template <class T>
bool is_positive_normal(T x) {
  return bits(x) - bits(kLeastNormal<T>) < bits(kInfinity<T>) - bits(kLeastNormal<T>);
}

/// Where the logarithm is infinite or a NaN, so is the exponent.
template <class T>
Split<T> split(T x) {
  Split<T> parts = split_normal(x);
  if (!is_positive_normal(x)) [[unlikely]] {
    parts = split_normal(x * power_of_two<T>(kMantissa<T>));
    T exponent = select(x < kInfinity<T>, parts.exponent - kMantissa<T>, x + x);
    exponent = select(x < 0, kNaN<T>, exponent);
    parts.exponent = select(x == 0, -kInfinity<T>, exponent);
  }
  return parts;
}

/// log(1 + f) - f + addend
template <class T>
T log_tail(T f, T addend) {
  if constexpr (kSingle<T>) {
    return mad(f * f, log_polynomial(f), addend);
  } else {
    // log(1 + f) is 2 atanh(s), and 2 s is f - f^2 / 2 + s f^2 / 2.
    const T s = f / (2 + f);
    const T half_square = T{0.5} * f * f;
    return mad(s, mad(s * s, atanh_polynomial(s * s), half_square), addend - half_square);
  }
}

template <class T>
T log(T x) {
  const auto [exponent, f] = split(x);
  if constexpr (kSingle<T>)
    return mad(exponent, kLn2<T>, log_tail(f, f));
  else
    return mad(exponent, kLn2High<T>, f + log_tail(f, exponent * kLn2Low<T>));
}

template <class T>
T log2(T x) {
  const auto [exponent, f] = split(x);
  return mad(f, kLog2E<T>, log_tail(f, T{-0.0}) * kLog2E<T>) + exponent;
}

template <class T>
T log10(T x) {
  constexpr T kHigh = static_cast<T>(0x1.bcb7b1526e50ep-2);
  constexpr T kLow = by_type<T>(-0x1.5b235ep-27, 0x1.95355baaafad3p-57);
  const auto [exponent, f] = split(x);
  const T small = mad(log_tail(f, T{-0.0}), kHigh, mad(f, kLow, exponent * kLog10Of2Low<T>));
  return mad(exponent, kLog10Of2High<T>, mad(f, kHigh, small));
}

template <class T>
T log1p(T x) {
  const T sum = 1 + x;
  const auto [exponent, f] = split(sum);
  // What rounding took from the sum, times the logarithm's slope. The test leaves out infinite slopes and sums.
  const T lost = select(fabs(exponent) < 60, (x - (sum - 1)) / sum, T{0});
  const T result = mad(exponent, kLn2High<T>, f + log_tail(f, mad(exponent, kLn2Low<T>, lost)));
  return copysign(result, x);
}

/// log(x) for finite x > 0, with the extra bits that pow() needs.
template <class T>
Extended<T> extended_log(T x) {
  const auto [exponent, f] = split(x);
  const Extended<T> divisor = ordered_sum(T{2}, f);
  const T inverse = 1 / divisor.high;
  const T s = f * inverse;
  const T s_low = mad(-s, divisor.low, fma(-s, divisor.high, f)) * inverse;
  const Extended<T> square = exact_product(s, s);
  const T z = square.high;
  const Extended<T> head = ordered_sum(exponent * kLn2High<T>, 2 * s);
  const T low = mad(exponent, kLn2Low<T>, head.low);
  if constexpr (kSingle<T>) {
    return ordered_sum(head.high, mad(s * z, atanh_polynomial(z), mad(s_low, mad(z, T{2}, T{2}), low)));
  } else {
    constexpr Extended<T> kTwoThirds = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
    const Extended<T> cube = exact_product(s, z);
    const Extended<T> term = exact_product(cube.high, kTwoThirds.high);
    const Extended<T> sum = ordered_sum(head.high, term.high);
    T rest = mad(mad(s, square.low, cube.low), kTwoThirds.high, term.low) + (low + sum.low);
    rest = mad(s_low, horner(z, T{2}, T{2}, T{2}), rest);
    return ordered_sum(sum.high, mad(cube.high, mad(z, atanh_rest_polynomial(z), kTwoThirds.low), rest));
  }
}

/// Above this, x^2 + 1 and x^2 - 1 round to x^2, so asinh(x) and acosh(x) are log(x) + ln 2.
template <class T>
constexpr T kDwarfsOne = 0x1p28;

template <class T>
T asinh(T x) {
  const T size = fabs(x);
  const bool large = size > kDwarfsOne<T>;
  const T usual = size + size * size / (1 + sqrt(mad(size, size, T{1})));
  return copysign(log1p(select(large, size - 1, usual)) + select(large, kLn2<T>, T{0}), x);
}

template <class T>
T acosh(T x) {
  const T excess = x - 1;
  const bool large = x > kDwarfsOne<T>;
  const T usual = excess + sqrt(mad(excess, excess, 2 * excess));
  return log1p(select(large, excess, usual)) + select(large, kLn2<T>, select(x < 1, kNaN<T>, T{0}));
}

template <class T>
T atanh(T x) {
  const T size = fabs(x);
  return copysign(select(size > 1, kNaN<T>, T{0.5} * log1p(2 * size / (1 - size))), x);
}

}  // namespace heddle::builtins
