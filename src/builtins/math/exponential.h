#pragma once
#include "builtins/math/polynomials.h"

/// Exponential and hyperbolic functions. Each writes its argument as n ln 2 + r, with |r| at most ln 2 / 2.
namespace heddle::builtins {

/// An integer, as a number and in the low bits of a word.
template <class T>
struct Rounded {
  T value;
  Bits<T> low_bits;
};

template <class T>
Rounded<T> rounded_product(T x, T factor) {
  const T sum = mad(x, factor, kRounder<T>);
  return {sum - kRounder<T>, bits(sum)};
}

/// Keeps a NaN.
template <class T>
T limit(T x, T low, T high) {
  return min(high, max(low, x));
}

/// exp() is zero or infinite well within this.
template <class T>
constexpr T kExpLimit = by_type<T>(110, 760);

/// x 2^n, in two steps, so that n can reach past the normal numbers and a subnormal result is rounded once.
template <class T>
T scale(T x, Bits<T> n) {
  const Bits<T> one = bits<T>(1);
  const Bits<T> half = (n >> 1) << kMantissa<T>;
  return x * bit_cast<T>(one + half) * bit_cast<T>(one + (n << kMantissa<T>)-half);
}

template <class T>
T remainder_of_ln2(T x, T n) {
  return mad(n, -kLn2Low<T>, mad(n, -kLn2High<T>, x));
}

template <class T>
T small_expm1(T r) {
  return mad(r * r, exp_polynomial(r), r);
}

template <class T>
T small_exp(T r) {
  return mad(mad(exp_polynomial(r), r, T{1}), r, T{1});
}

template <class T>
T exp(T x) {
  x = limit(x, -kExpLimit<T>, kExpLimit<T>);
  const Rounded<T> n = rounded_product(x, kLog2E<T>);
  return scale(small_exp(remainder_of_ln2(x, n.value)), n.low_bits);
}

/// factor exp(x), for |x| up to kExpLimit.
template <class T>
T exp_times(Extended<T> x, T factor) {
  const Rounded<T> n = rounded_product(x.high, kLog2E<T>);
  const T r = mad(n.value, -kLn2High<T>, x.high) + mad(n.value, -kLn2Low<T>, x.low);
  return scale(mad(small_expm1(r), factor, factor), n.low_bits);
}

template <class T>
T exp2(T x) {
  x = limit(x, by_type<T>(-160, -1100), by_type<T>(160, 1100));
  const Rounded<T> n = rounded_product(x, T{1});
  return scale(small_exp((x - n.value) * kLn2<T>), n.low_bits);
}

template <class T>
T exp10(T x) {
  x = limit(x, by_type<T>(-48, -330), by_type<T>(48, 330));
  const Rounded<T> n = rounded_product(x, static_cast<T>(3.321928094887362));
  const T r = mad(n.value, -kLog10Of2Low<T>, mad(n.value, -kLog10Of2High<T>, x));
  return scale(small_exp(r * static_cast<T>(2.302585092994046)), n.low_bits);
}

/// For x whose exp() is a normal number or just overflows.
template <class T>
T expm1_in_range(T x) {
  const Rounded<T> n = rounded_product(x, kLog2E<T>);
  const T small = small_expm1(remainder_of_ln2(x, n.value));
  const T half_power = bit_cast<T>(bits<T>(0.5) + (n.low_bits << kMantissa<T>));
  return select(n.value == 0, small, mad(half_power, small, half_power - T{0.5}) * 2);
}

template <class T>
T expm1(T x) {
  return copysign(expm1_in_range(limit(x, T{-40}, by_type<T>(89, 710))), x);
}

/// exp(x) / 2 for x >= 0, which is finite a little further than exp(x).
template <class T>
T half_of_exp(T x) {
  x = min(kExpLimit<T>, x);
  const Rounded<T> n = rounded_product(x, kLog2E<T>);
  return scale(small_exp(remainder_of_ln2(x, n.value)), n.low_bits - 1);
}

template <class T>
T cosh(T x) {
  const T half = half_of_exp(fabs(x));
  return half + T{0.25} / half;
}

template <class T>
T sinh(T x) {
  const T size = fabs(x);
  const T half = half_of_exp(size);
  const T square = size * size;
  return copysign(select(size < 1, mad(size * square, sinh_polynomial(square), size), half - T{0.25} / half), x);
}

template <class T>
T tanh(T x) {
  const T grown = expm1_in_range(2 * min(by_type<T>(10, 20), fabs(x)));
  return copysign(grown / (grown + 2), x);
}

}  // namespace heddle::builtins
