#pragma once
#include "builtins/device.h"

/// The formats and the basic operations of float and double. The routines are templates over the two. They use no
/// tables and branch only to rare paths, so that they widen across work-items as well as the user's own arithmetic.
namespace heddle::builtins {

template <class T>
struct Format;

template <>
struct Format<float> {
  using Bits = uint32_t;
  static constexpr int kMantissa = 23;
  static constexpr int kBias = 127;
};

template <>
struct Format<double> {
  using Bits = uint64_t;
  static constexpr int kMantissa = 52;
  static constexpr int kBias = 1023;
};

// clang-format off
template <class T> using Bits = typename Format<T>::Bits;
template <class T> constexpr bool kSingle = sizeof(T) == 4;
template <class T> constexpr int kMantissa = Format<T>::kMantissa;
template <class T> constexpr int kBias = Format<T>::kBias;
template <class T> constexpr int kSignPosition = 8 * sizeof(T) - 1;
template <class T> constexpr T kInfinity = __builtin_inff();
template <class T> constexpr T kNaN = __builtin_nanf("");

template <class T> constexpr Bits<T> bits(T x) { return bit_cast<Bits<T>>(x); }
template <class T> T fabs(T x) { return __builtin_elementwise_abs(x); }
template <class T> T floor(T x) { return __builtin_elementwise_floor(x); }
template <class T> T trunc(T x) { return __builtin_elementwise_trunc(x); }
template <class T> T rint(T x) { return __builtin_elementwise_roundeven(x); }
template <class T> T sqrt(T x) { return __builtin_elementwise_sqrt(x); }
template <class T> T copysign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
/// Rounded once. Use it only where that matters: a machine without the instruction emulates it.
template <class T> T fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
// clang-format on

/// Fused where that is fast.
template <class T>
T mad(T a, T b, T c) {
#pragma clang fp contract(on)
  return a * b + c;
}

template <class T>
constexpr T by_type(double for_float, double for_double) {
  return static_cast<T>(kSingle<T> ? for_float : for_double);
}

/// For exponents of normal numbers.
template <class T>
constexpr T power_of_two(int exponent) {
  return bit_cast<T>(static_cast<Bits<T>>(exponent + kBias<T>) << kMantissa<T>);
}

template <class T>
constexpr T kLeastNormal = power_of_two<T>(1 - kBias<T>);

/// Adding this to a small number rounds it to an integer, and leaves that integer in the sum's low bits.
template <class T>
constexpr T kRounder = power_of_two<T>(kMantissa<T>) * static_cast<T>(1.5);

template <class T>
bool sign_bit(T x) {
  return (bits(x) >> kSignPosition<T>) != 0;
}

/// Negates x if bit 0 of `odd` is set.
template <class T>
T negate_if(T x, Bits<T> odd) {
  return bit_cast<T>(bits(x) ^ (odd << kSignPosition<T>));
}

/// The constant term comes first.
template <class T, class... Rest>
T horner(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0)
    return first;
  else
    return mad(horner(x, rest...), x, first);
}

/// A value with about twice the precision: high + low.
template <class T>
struct Extended {
  T high;
  T low;
};

/// Exact if a is zero or its exponent is at least b's.
template <class T>
Extended<T> ordered_sum(T a, T b) {
  const T sum = a + b;
  return {sum, b - (sum - a)};
}

template <class T>
Extended<T> exact_product(T a, T b) {
  const T product = a * b;
  return {product, fma(a, b, -product)};
}

// The high parts of ln 2 and log10(2) are short, so that their products with an exponent are exact.
// clang-format off
template <class T> constexpr T kLn2 = by_type<T>(0x1.62e430p-1, 0x1.62e42fefa39efp-1);
template <class T> constexpr T kLn2High = by_type<T>(0x1.62e4p-1, 0x1.62e42fefa38p-1);
template <class T> constexpr T kLn2Low = by_type<T>(0x1.7f7d1cp-20, 0x1.ef35793c7673p-45);
template <class T> constexpr T kLog10Of2High = by_type<T>(0x1.344p-2, 0x1.34413509f6p-2);
template <class T> constexpr T kLog10Of2Low = by_type<T>(0x1.3509f8p-18, 0x1.9fef311f12b36p-42);
template <class T> constexpr T kPi = static_cast<T>(3.141592653589793);
template <class T> constexpr T kLog2E = static_cast<T>(0x1.71547652b82fep+0);
// clang-format on

}  // namespace heddle::builtins
