#pragma once
#include "builtins/math/polynomials.h"

/// Inverse trigonometric functions, in radians or, for the *pi forms, in half turns.
namespace heddle::builtins {

enum class Unit : uint8_t { Radians, HalfTurns };

template <Unit unit, class T>
constexpr T kHalfTurn = unit == Unit::Radians ? kPi<T> : T{1};

template <Unit unit, class T>
T from_radians(T angle) {
  return unit == Unit::Radians ? angle : angle * static_cast<T>(0.3183098861837907);
}

/// asin |x| up to |x| = 1/2, and beyond that acos(|x|) / 2.
template <Unit unit, class T>
T small_arc(T x) {
  const bool small = fabs(x) <= T{0.5};
  const T z = select(small, x * x, (1 - fabs(x)) * T{0.5});
  const T s = select(small, fabs(x), sqrt(z));
  return from_radians<unit>(mad(s * z, asin_polynomial(z), s));
}

template <class T, Unit unit = Unit::Radians>
T asin(T x) {
  const T arc = small_arc<unit>(x);
  return copysign(select(fabs(x) <= T{0.5}, arc, kHalfTurn<unit, T> / 2 - 2 * arc), x);
}

template <class T, Unit unit = Unit::Radians>
T acos(T x) {
  const T arc = copysign(small_arc<unit>(x), x);
  return select(fabs(x) <= T{0.5}, kHalfTurn<unit, T> / 2 - arc, select(x < 0, kHalfTurn<unit, T>, T{0}) + 2 * arc);
}

/// The angle of a point in the first quadrant.
template <Unit unit, class T>
T first_quadrant_angle(T y, T x) {
  const bool steep = y > x;
  const T t = select(steep, x, y) / select(steep, y, x);
  const T arc = from_radians<unit>(mad(t * (t * t), atan_polynomial(t * t), t));
  // Rounding pi / 2 alone costs a third of a float's last place, which programs that compare with libm notice.
  constexpr T kLost = unit == Unit::Radians ? by_type<T>(-0x1.777a5cp-25, 0x1.1a62633145c07p-54) : T{0};
  return select(x == y, kHalfTurn<unit, T> / 4, select(steep, kHalfTurn<unit, T> / 2 - (arc - kLost), arc));
}

template <class T, Unit unit = Unit::Radians>
T atan(T x) {
  return copysign(first_quadrant_angle<unit>(fabs(x), T{1}), x);
}

template <class T, Unit unit = Unit::Radians>
T atan2(T y, T x) {
  const T angle = select((x == 0) & (y == 0), T{0}, first_quadrant_angle<unit>(fabs(y), fabs(x)));
  return copysign(select(sign_bit(x), kHalfTurn<unit, T> - angle, angle), y);
}

// clang-format off
template <class T> T asinpi(T x) { return asin<T, Unit::HalfTurns>(x); }
template <class T> T acospi(T x) { return acos<T, Unit::HalfTurns>(x); }
template <class T> T atanpi(T x) { return atan<T, Unit::HalfTurns>(x); }
template <class T> T atan2pi(T y, T x) { return atan2<T, Unit::HalfTurns>(y, x); }
// clang-format on

}  // namespace heddle::builtins
