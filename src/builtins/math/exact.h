#pragma once
#include "builtins/math/real.h"

/// Functions with exact results: exponents and remainders.
namespace heddle::builtins {

template <class T>
bool is_finite_nonzero(T x) {
  return (x != 0) & (fabs(x) < kInfinity<T>);
}

/// x times a power of two that makes it a normal number.
template <class T>
T normalized(T x) {
  return x * select(fabs(x) < kLeastNormal<T>, power_of_two<T>(kMantissa<T>), T{1});
}

/// floor(log2 |x|), for finite x that is not zero.
template <class T>
int exponent_of(T x) {
  const auto biased = static_cast<int>(bits(fabs(normalized(x))) >> kMantissa<T>);
  return biased - select(fabs(x) < kLeastNormal<T>, kBias<T> + kMantissa<T>, kBias<T>);
}

template <class T>
int ilogb(T x) {
  return select(is_finite_nonzero(x), exponent_of(x), select(x == 0, INT32_MIN, INT32_MAX));
}

template <class T>
T logb(T x) {
  return select(is_finite_nonzero(x), static_cast<T>(exponent_of(x)), select(x == 0, -kInfinity<T>, x * x));
}

template <class T>
Vector<T, 2> frexp(T x) {
  const T mantissa = bit_cast<T>((bits(normalized(x)) & ~bits(kInfinity<T>)) | bits<T>(0.5));
  const bool usual = is_finite_nonzero(x);
  return {select(usual, mantissa, x), static_cast<T>(select(usual, exponent_of(x) + 1, 0))};
}

template <class T>
T ldexp(T x, int n) {
  constexpr int kUp = kBias<T>;
  // A step down stops short of the subnormals unless the result is zero, so only the last product rounds.
  constexpr int kDown = 2 - kBias<T> + kMantissa<T>;
  if ((n > kBias<T>) | (n < 1 - kBias<T>)) [[unlikely]] {
    for (int i = 0; i < 2; i++) {
      const int step = select(n > kBias<T>, kUp, select(n < 1 - kBias<T>, kDown, 0));
      x *= power_of_two<T>(step);
      n -= step;
    }
    n = clamp(n, 1 - kBias<T>, kBias<T>);
  }
  return x * power_of_two<T>(n);
}

template <class T>
struct Division {
  T remainder;
  T quotient;
};

/// Exact while the quotient is well within T's precision: rounding can only make it one too large.
template <class T>
Division<T> divide_once(T x, T y) {
  const T quotient = trunc(x / y);
  const T remainder = fma(-quotient, y, x);
  return {select(remainder < 0, remainder + y, remainder), select(remainder < 0, quotient - 1, quotient)};
}

/// Takes multiples of 128 y from x until divide_once() can finish.
template <class T>
SLOW_PATH T shorten_quotient(T x, T y) {
  while (x > y * 0x1p22F) {
    const int shift = max(exponent_of(x) - exponent_of(y) - (kMantissa<T> - 3), 7);
    x = divide_once(x, ldexp(y, shift)).remainder;
  }
  return x;
}

/// |x| / |y|, rounded down. The quotient is right in its low seven bits.
template <class T>
Division<T> divide_sizes(T x, T y) {
  x = fabs(x);
  y = fabs(y);
  const bool defined = (x < kInfinity<T>)&(y > 0);
  if (defined & (x > y * 0x1p22F)) [[unlikely]]
    x = shorten_quotient(x, y);
  const Division<T> result = divide_once(x, y);
  return {select(defined, select(x < y, x, result.remainder), kNaN<T>), select(defined, result.quotient, T{0})};
}

template <class T>
T fmod(T x, T y) {
  return copysign(divide_sizes(x, y).remainder, x);
}

template <class T>
Vector<T, 2> remquo(T x, T y) {
  const Division<T> down = divide_sizes(x, y);
  const auto quotient = static_cast<int>(down.quotient);
  const T to_next = fabs(y) - down.remainder;
  const bool up = (down.remainder > to_next) | ((down.remainder == to_next) & ((quotient & 1) != 0));
  const int low_bits = (quotient + (up ? 1 : 0)) & 127;
  return {negate_if(select(up, -to_next, down.remainder), bits(x) >> kSignPosition<T>),
          static_cast<T>(select(sign_bit(x) != sign_bit(y), -low_bits, low_bits))};
}

template <class T>
T remainder(T x, T y) {
  return remquo(x, y).x;
}

}  // namespace heddle::builtins
