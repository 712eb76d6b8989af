#pragma once
#include "builtins/math/exponential.h"

/// sin, cos and tan. Each writes its argument as n pi / 2 + r, with |r| at most about pi / 4.
namespace heddle::builtins {

/// The binary digits of 2 / pi, after a word of zeros.
constexpr uint64_t CONSTANT kTwoOverPi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

/// Payne and Hanek's reduction, for finite x >= 1. Gives r and n modulo 4.
SLOW_PATH static Vector<double, 2> reduce_huge(double x) {
  using Wide = unsigned _BitInt(128);
  const uint64_t mantissa = (bits(x) & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  // Earlier digits only add multiples of four to the product.
  const auto first = static_cast<uint32_t>(bits(x) >> 52) - 1075 + 62;
  auto digits = [&](uint32_t word) {
    const uint32_t index = first / 64 + word;
    return kTwoOverPi[index] << first % 64 | kTwoOverPi[index + 1] >> 1 >> (63 - first % 64);
  };
  const Wide product =
      (Wide{mantissa * digits(0)} << 64) + Wide{mantissa} * digits(1) + (Wide{mantissa} * digits(2) >> 64);

  Wide fraction = product << 2;
  const auto negative = static_cast<uint64_t>(fraction >> 127);
  const uint64_t quadrant = (static_cast<uint64_t>(product >> 126) + negative) & 3;
  if (negative != 0) fraction = -fraction;
  // No double is within 2^-62 of a multiple of pi / 2, so the high word is never zero.
  const int zeros = __builtin_clzll(static_cast<uint64_t>(fraction >> 64) | 1);
  constexpr uint64_t kQuarterPi = 0xc90fdaa22168c235;
  const auto r = static_cast<uint64_t>(((fraction << zeros) >> 64) * kQuarterPi >> 65);
  const double size = static_cast<double>(static_cast<int64_t>(r)) * power_of_two<double>(-62 - zeros);
  return {negate_if(size, negative), static_cast<double>(static_cast<int>(quadrant))};
}

template <class T>
struct Angle {
  T r;
  Bits<T> quadrant;
};

template <class T>
Angle<T> reduce_moderate(T x) {
  const Rounded<T> n = rounded_product(x, static_cast<T>(0.6366197723675814));
  T r = fma(n.value, by_type<T>(-0x1.921fb6p+0, -0x1.921fb54442d18p+0), x);
  r = fma(n.value, by_type<T>(0x1.777a5cp-25, -0x1.1a62633145c07p-54), r);
  return {mad(n.value, by_type<T>(0x1.ee59dap-50, 0x1.f1976b7ed8fbcp-110), r), n.low_bits};
}

/// For x >= 0. An infinity or a NaN gives a NaN.
template <class T>
Angle<T> reduce(T x) {
  Angle<T> angle = reduce_moderate(x);
  if (x > by_type<T>(0x1p17, 0x1p30)) [[unlikely]] {
    const Vector<double, 2> exact = reduce_huge(min<double>(x, __DBL_MAX__));
    angle = {static_cast<T>(exact.x) + (x - x), bits(static_cast<T>(exact.y) + kRounder<T>)};
  }
  return angle;
}

/// The sine and the cosine of an angle whose sign is bit 0 of `negative`.
template <class T>
Vector<T, 2> sine_and_cosine(Angle<T> angle, Bits<T> negative) {
  const T z = angle.r * angle.r;
  const T sine = mad(angle.r * z, sin_polynomial(z), angle.r);
  const T cosine = mad(z, cos_polynomial(z), T{1});
  const bool swap = (angle.quadrant & 1) != 0;
  return {negate_if(select(swap, cosine, sine), (angle.quadrant >> 1) ^ negative),
          negate_if(select(swap, sine, cosine), (angle.quadrant + 1) >> 1)};
}

template <class T>
Vector<T, 2> sincos(T x) {
  return sine_and_cosine(reduce(fabs(x)), bits(x) >> kSignPosition<T>);
}

template <class T>
T sin(T x) {
  return sincos(x).x;
}

template <class T>
T cos(T x) {
  return sincos(x).y;
}

template <class T>
T tan(T x) {
  const Vector<T, 2> pair = sincos(x);
  return pair.x / pair.y;
}

/// The sine and the cosine of pi x. A zero has the sign of x in the first, and is positive in the second.
template <class T>
Vector<T, 2> sincospi(T x) {
  const T within_turn = fabs(x) - 2 * floor(fabs(x) * T{0.5});
  const Rounded<T> n = rounded_product(within_turn, T{2});
  const Vector<T, 2> pair = sine_and_cosine<T>({mad(n.value, T{-0.5}, within_turn) * kPi<T>, n.low_bits}, 0) + T{0};
  return {negate_if<T>(pair.x, bits(x) >> kSignPosition<T>), pair.y};
}

template <class T>
T sinpi(T x) {
  return sincospi(x).x;
}

template <class T>
T cospi(T x) {
  return sincospi(x).y;
}

template <class T>
T tanpi(T x) {
  const Vector<T, 2> pair = sincospi(x);
  return pair.x / pair.y;
}

// With relaxed math, and native_*: accurate for moderate arguments, and between -1 and 1 for huge ones.

/// sin(x - n pi), negated if bit 0 of `odd` is set.
inline float fast_sine_from(float x, float n, uint32_t odd) {
  float r = mad(n, -0x1.92p+1F, x);
  r = limit(mad(n, -0x1.fb5444p-11F, r), -1.575F, 1.575F);
  return negate_if(mad(r * (r * r), wide_sin_polynomial(r * r), r), odd);
}

inline float fast_sin(float x) {
  const Rounded<float> n = rounded_product(x, 0.318309886F);
  return fast_sine_from(x, n.value, n.low_bits);
}

inline float fast_cos(float x) {
  const Rounded<float> n = rounded_product(mad(x, 0.318309886F, 0.5F), 1.0F);
  return fast_sine_from(x, n.value - 0.5F, n.low_bits);
}

inline Vector<float, 2> fast_sincos(float x) {
  const Angle<float> angle = reduce_moderate(x);
  return sine_and_cosine<float>({limit(angle.r, -0.8F, 0.8F), angle.quadrant}, 0);
}

inline float fast_tan(float x) {
  const Vector<float, 2> pair = fast_sincos(x);
  return pair.x / pair.y;
}

}  // namespace heddle::builtins
