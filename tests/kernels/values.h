#pragma once
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <string>
#include <vector>

/// Host types for OpenCL C's scalars, and seeded inputs that favour the edges of each.
namespace heddle::test {

using Half = _Float16;
using Real = long double;
/// On 32-bit ARM it is only a double.
constexpr bool kRealIsWide = std::numeric_limits<Real>::digits >= 64;

template <class T>
constexpr bool kIsReal = !std::is_integral_v<T>;

template <class T>
std::string type_name() {
  const size_t index = std::countr_zero(sizeof(T));
  if (kIsReal<T>) return std::array{"", "half", "float", "double"}[index];
  return std::string(std::is_signed_v<T> ? "" : "u") + std::array{"char", "short", "int", "long"}[index];
}

template <class T>
constexpr int kFractionBits = std::array{0, 10, 23, 52}[std::countr_zero(sizeof(T))];
template <class T>
constexpr int kLargestExponent = std::array{0, 15, 127, 1023}[std::countr_zero(sizeof(T))];

template <class T>
T from_bits(uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// The distance between the values of T around x.
template <class T>
Real spacing(Real x) {
  const int least = 1 - kLargestExponent<T>;
  return std::ldexp(Real{1}, (x == 0 ? least : std::max(std::ilogb(x), least)) - kFractionBits<T>);
}

/// Rounds to T with `round`, which is std::floor or one of its kin.
template <class T>
Real round_to(Real x, Real (*round)(Real) = std::nearbyint) {
  if (!std::isfinite(x)) return x;
  const Real end = std::ldexp(Real{1}, kLargestExponent<T> + 1);
  const Real result = round(x / spacing<T>(x)) * spacing<T>(x);
  if (std::fabs(result) < end) return result;
  const bool outward = round(std::copysign(Real{0.75}, x)) != 0;
  return std::copysign(outward ? INFINITY : end - spacing<T>(end / 2), x);
}

template <class T>
Real widen(T x) {
  if constexpr (std::is_same_v<T, Half>) return static_cast<float>(x);
  return static_cast<Real>(x);
}

template <class T>
bool is_subnormal(Real x) {
  return x != 0 && std::fabs(x) < std::ldexp(Real{1}, 1 - kLargestExponent<T>);
}

/// Infinite if a NaN or the sign of a zero is wrong.
template <class T>
Real ulp_error(T value, Real exact) {
  Real got = widen(value);
  if (std::isnan(got) || std::isnan(exact)) return std::isnan(got) == std::isnan(exact) ? 0 : INFINITY;
  if (got == round_to<T>(exact)) return std::signbit(got) == std::signbit(exact) ? 0 : INFINITY;
  if (std::isinf(exact)) return INFINITY;
  if (std::isinf(got)) got = std::copysign(std::ldexp(Real{1}, kLargestExponent<T> + 1), got);
  return std::fabs(got - exact) / spacing<T>(exact);
}

/// Neighbouring values differ hugely, so that the lanes of one vector take different paths.
template <class T>
std::vector<T> samples(size_t count, unsigned seed) {
  // The last is the double that is nearest to a multiple of pi / 2. The C library needs a wide Real for it.
  constexpr double kEdges[] = {0,
                               1,
                               2,
                               3,
                               0.5,
                               1.5,
                               2.5,
                               127.5,
                               255.5,
                               65504,
                               65520,
                               88.72,
                               709.7,
                               171.6,
                               M_PI,
                               0x1p24,
                               0x1p31,
                               0x1p32,
                               0x1p63,
                               0x1p64,
                               NAN,
                               INFINITY,
                               kRealIsWide ? 0x1.6ac5b262ca1ffp+849 : 0x1p849};
  std::mt19937_64 random(seed);
  std::vector<T> values;
  while (values.size() < count) {
    const uint64_t bits = random();
    const uint64_t choice = random();
    const uint64_t shift = (choice >> 8) % (8 * sizeof(T));
    if constexpr (kIsReal<T>) {
      double size = std::ldexp(static_cast<double>(bits), static_cast<int>(shift % 14) - 67);
      if (choice % 8 == 0) size = kEdges[bits % std::size(kEdges)];
      if (choice % 8 == 1) size = 1 + std::ldexp(static_cast<double>(static_cast<int64_t>(bits)), -63 - int(shift));
      if (choice % 8 == 2) size = static_cast<double>(widen(from_bits<T>(bits & 0xff)));  // Subnormal.
      if (choice % 8 == 3 || choice % 8 == 4) size = static_cast<double>(widen(from_bits<T>(bits)));
      values.push_back(static_cast<T>(std::isnan(size) ? NAN : std::copysign(size, (choice >> 32) % 3 ? 1 : -1)));
    } else {
      const uint64_t near_power = (uint64_t{1} << shift) + bits % 3 - 1;
      values.push_back(from_bits<T>(std::array{bits, bits >> (63 - shift), near_power, 0 - near_power}[choice % 4]));
    }
  }
  return values;
}

}  // namespace heddle::test
