#pragma once
#include "builtins/math/logarithm.h"
#include "builtins/math/trigonometric.h"

/// The error and gamma functions.
namespace heddle::builtins {

/// For x >= 0: exp(-x^2) times a smooth function of 1 / (1 + 5 x / 16).
template <class T>
T positive_erfc(T x) {
  x = min(by_type<T>(10.1, 27.3), x);
  const T t = 1 / mad(x, T{0.3125}, T{1});
  return exp_times(exact_product(-x, x), t * erfc_polynomial(t));
}

template <class T>
T erfc(T x) {
  const T tail = positive_erfc(fabs(x));
  return select(x < 0, 2 - tail, tail);
}

/// erfc(x) from 1 on, good only to the last place of 1 - erfc(x).
inline float erf_complement(float x) { return exp2(erf_tail_polynomial(min(4.0F, x) - 1)); }
inline double erf_complement(double x) { return positive_erfc(min(6.0, x)); }

template <class T>
T erf(T x) {
  const T size = fabs(x);
  return copysign(select(size < 1, size * erf_polynomial(size * size), 1 - erf_complement(size)), x);
}

/// Walks to the interval from 1/2 to 3/2 by gamma(x + 1) = x gamma(x). The factors are exact and their product is
/// extended, so factorials come out correctly rounded.
inline double tgamma(double x) {
  const double bounded = clamp(x, -190.5, 172.0);
  const double n = rint(bounded);
  const double t = bounded - n;
  // The product is kept scaled down where it would overflow before the result does.
  const double shrink = select(fabs(n) > 100, 0x1p-200, 1.0);
  Extended<double> product = {shrink, 0};
  const double last = max(n - 1, 0.0);
  for (double k = min(n, 1.0); k <= last; k++) {  // NOLINT(*-flp30-c, *FloatLoopCounter): whole numbers
    const Extended<double> next = exact_product(product.high, t + k);
    product = {next.high, mad(product.low, t + k, next.low)};
  }
  const double factors = product.high + product.low;
  const double inverse = mad(t, gamma_polynomial(t), 1.0);
  double result = select(n > 0, factors / inverse / shrink, 1 / (factors * inverse) * shrink);
  result = select(x < -190, select(floor(x / 2) * 2 == floor(x), 0.0, -0.0), result);
  result = select(x == 0, 1 / x, result);
  return select(__builtin_isnan(x) | ((x < 0) & (floor(x) == x)), kNaN<double>, result);
}

inline float tgamma(float x) { return static_cast<float>(tgamma(static_cast<double>(x))); }

/// log |gamma(x)| and the sign of gamma(x), which is 0 where it has none.
SLOW_PATH static Vector<double, 2> lgamma_r(double x) {
  const double size = fabs(x);
  const double n = rint(x);
  const double t = x - n;
  const double sign = select(x > 0, 1.0, select(floor(x / 2) * 2 == floor(x), 1.0, -1.0));
  if (!(size < kInfinity<double>)) return {size, select(x > 0, 1.0, 0.0)};
  if (x <= 0 && t == 0) return {kInfinity<double>, 0};
  // Near the zeros at 1 and 2, gamma(x) itself has lost the digits that matter.
  if (x > -0.5 && x < 2.5) {
    const double near_one = 0 - log1p(t * gamma_polynomial(t));
    if (n == 1) return {near_one, sign};
    return {n == 2 ? near_one + log1p(t) : near_one - log(size), sign};
  }
  if (size < 16) return {log(fabs(tgamma(x))), sign};
  // Stirling's series, and the reflection formula.
  const double logarithm = log(size);
  const double series = horner(1 / (size * size), 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188) / size;
  const double positive = mad(size - 0.5, logarithm - 1, 0.4189385332046727 + series);
  if (x > 0) return {positive, sign};
  return {log(kPi<double> / fabs(sinpi(t))) - logarithm - positive, sign};
}

inline Vector<float, 2> lgamma_r(float x) {
  return __builtin_convertvector(lgamma_r(static_cast<double>(x)), Vector<float, 2>);
}

template <class T>
T lgamma(T x) {
  return lgamma_r(x).x;
}

}  // namespace heddle::builtins
