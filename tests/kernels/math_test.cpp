// Math functions against the host's long double, within the bounds of "Relative Error as ULPs".
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

constexpr size_t kCount = 4096;
constexpr Real kPi = std::numbers::pi_v<Real>;

Real sinpi(Real x) {
  const Real turn = std::remainder(x, Real{2});
  if (turn == std::trunc(turn)) return std::copysign(Real{0}, x);
  return std::sin(kPi * (std::fabs(turn) > 0.5 ? std::copysign(Real{1}, turn) - turn : turn));
}

Real cospi(Real x) { return sinpi(0.5 - std::fabs(std::remainder(x, Real{2}))); }
int small_integer(Real y) { return std::fabs(y) < 2000 ? static_cast<int>(y) : 0; }

Real rootn(Real x, Real n) {
  const Real root = std::pow(x, 1 / n);
  // 1 / n was rounded, which shows if Real is only a double.
  return std::isnormal(root) ? root - root * (std::log(root) * std::fma(1 / n, n, Real{-1})) : root;
}

struct Function {
  const char* name;
  const char* call;  ///< Of a and b. N is b as an int, if it is small.
  double bound;
  double half_bound;
  Real (*exact)(Real, Real);

  friend std::ostream& operator<<(std::ostream& out, const Function& function) { return out << function.call; }
};

#define UNARY(name, bound) {#name, #name "(a)", bound, std::min(bound, 2.0), [](Real x, Real) { return name##l(x); }}
#define BINARY(name, bound) {#name, #name "(a, b)", bound, std::min(bound, 2.0), name##l}

const Function kFunctions[] = {
    UNARY(acos, 4.0),
    UNARY(acosh, 4.0),
    UNARY(asin, 4.0),
    UNARY(asinh, 4.0),
    UNARY(atan, 5.0),
    UNARY(atanh, 5.0),
    UNARY(cbrt, 2.0),
    UNARY(cos, 4.0),
    UNARY(cosh, 4.0),
    UNARY(erf, 16.0),
    UNARY(erfc, 16.0),
    UNARY(exp, 3.0),
    UNARY(exp2, 3.0),
    UNARY(exp10, 3.0),
    UNARY(expm1, 3.0),
    UNARY(log, 3.0),
    UNARY(log2, 3.0),
    UNARY(log10, 3.0),
    UNARY(log1p, 2.0),
    UNARY(logb, 0.0),
    UNARY(rint, 0.0),
    UNARY(round, 0.0),
    UNARY(sin, 4.0),
    UNARY(sinh, 4.0),
    UNARY(sqrt, 3.0),
    UNARY(tan, 5.0),
    UNARY(tanh, 5.0),
    UNARY(tgamma, 16.0),
    BINARY(atan2, 6.0),
    BINARY(fmod, 0.0),
    BINARY(hypot, 4.0),
    BINARY(pow, 16.0),
    BINARY(remainder, 0.0),
    // The spec sets no bound, and there is none near its negative zeros.
    {"lgamma", "lgamma(fabs(a))", 16, 2, [](Real x, Real) { return std::lgamma(std::fabs(x)); }},
    {"rsqrt", "rsqrt(a)", 2, 1, [](Real x, Real) { return 1 / std::sqrt(x); }},
    {"sinpi", "sinpi(a)", 4, 2, [](Real x, Real) { return std::isfinite(x) ? sinpi(x) : NAN; }},
    {"cospi", "cospi(a)", 4, 2, [](Real x, Real) { return cospi(x); }},
    {"tanpi", "tanpi(a)", 6, 2, [](Real x, Real) { return std::isfinite(x) ? sinpi(x) / cospi(x) : NAN; }},
    {"acospi", "acospi(a)", 5, 2, [](Real x, Real) { return std::acos(x) / kPi; }},
    {"asinpi", "asinpi(a)", 5, 2, [](Real x, Real) { return std::asin(x) / kPi; }},
    {"atanpi", "atanpi(a)", 5, 2, [](Real x, Real) { return std::atan(x) / kPi; }},
    {"atan2pi", "atan2pi(a, b)", 6, 2, [](Real y, Real x) { return std::atan2(y, x) / kPi; }},
    {"sincos", "(sincos(a, &b), b)", 4, 2, [](Real x, Real) { return std::cos(x); }},
    {"modf", "modf(a, &b)", 0, 0, [](Real x, Real y) { return std::modf(x, &y); }},
    {"ldexp", "ldexp(a, N)", 0, 0, [](Real x, Real y) { return std::ldexp(x, small_integer(y)); }},
    {"pown", "pown(a, N)", 16, 4, [](Real x, Real y) { return std::pow(x, Real(small_integer(y))); }},
    {"rootn", "rootn(fabs(a), N | 1)", 16, 4, [](Real x, Real y) { return rootn(std::fabs(x), small_integer(y) | 1); }},
};

template <class T>
Real exact_error(const Function& function, T result, Real a, Real b) {
  return ulp_error(result, function.exact(a, b));
}

/// "Edge Case Behavior in Flush To Zero Mode": a zero of either sign may stand for a subnormal operand or result.
template <class T>
Real error_with_flushing(const Function& function, T result, Real a, Real b) {
  const auto readings = [](Real x) { return is_subnormal<T>(x) ? std::vector<Real>{x, 0.0, -0.0} : std::vector{x}; };
  Real least = INFINITY;
  for (const Real x : readings(a))
    for (const Real y : readings(b))
      for (const Real exact : readings(function.exact(x, y))) least = std::min(least, ulp_error(result, exact));
  return least;
}

class Math : public KernelTest, public testing::WithParamInterface<Function> {
 protected:
  template <class T>
  void expect_accurate(const Function& function) {
    const std::vector<T> a = samples<T>(kCount, 1);
    const std::vector<T> b = samples<T>(kCount, 2);
    const std::string call = std::string("\n#define N (fabs(b) < 2000 ? (int)b : 0)\n") + function.call;
    const std::vector<T> results = evaluate<T>(call, 1, a, b);
    const auto error = flushes<T>() ? error_with_flushing<T> : exact_error<T>;
    for (size_t i = 0; i < kCount; i++)
      ASSERT_LE(error(function, results[i], widen(a[i]), widen(b[i])),
                sizeof(T) == 2 ? function.half_bound : function.bound)
          << type_name<T>() << " " << function.call << " of " << std::hexfloat << widen(a[i]) << " and " << widen(b[i])
          << " is " << widen(results[i]);
  }
};

TEST_P(Math, IsWithinItsBound) {
  expect_accurate<Half>(GetParam());
  expect_accurate<float>(GetParam());
  expect_accurate<double>(GetParam());
}

INSTANTIATE_TEST_SUITE_P(, Math, testing::ValuesIn(kFunctions), [](const auto& test) { return test.param.name; });

TEST_F(KernelTest, VectorMathMatchesScalarMath) {
  const std::vector<float> a = samples<float>(16 * 3 * 8, 1);
  const std::vector<float> b = samples<float>(a.size(), 2);
  const char* call = "(fmod(a, b) + sincos(a, &b), b + fract(a, &b))";
  const std::vector<float> scalar = evaluate<float>(call, 1, a, b);
  for (const unsigned lanes : {2, 3, 16}) {
    const std::vector<float> vector = evaluate<float>(call, lanes, a, b);
    for (size_t i = 0; i < a.size(); i++) ASSERT_EQ(ulp_error(vector[i], scalar[i]), 0) << lanes << " lanes, " << a[i];
  }
}

TEST_F(KernelTest, PowerOfALargeExponentKeepsItsAccuracy) {
  std::vector<double> bases;
  std::vector<double> exponents;
  for (int i = 1; i < 2000; i++) {
    bases.push_back(0.6 + i * 0.000431);
    exponents.push_back(700 / std::log(bases.back()));
  }
  const std::vector<double> results = evaluate<double>("pow(a, b)", 1, bases, exponents);
  for (size_t i = 0; i < bases.size(); i++)
    ASSERT_LE(ulp_error(results[i], powl(bases[i], exponents[i])), 4) << bases[i];
}

// The spec allows an error, but programs cast such results to int.
TEST_F(KernelTest, WholeResultsAreExact) {
  const std::vector<float> n = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  EXPECT_EQ(evaluate<float>("log10(pow(10.0f, a))", 1, n), n);
  EXPECT_EQ(evaluate<float>("cbrt(pow(a, 3.0f))", 1, n), n);
  EXPECT_EQ(evaluate<float>("(float)((double)tgamma(a + 1) / tgamma(a))", 1, n), n);
}

TEST_F(KernelTest, NativeFunctionsHaveMostOfFloatsDigits) {
  std::vector<float> x;
  for (int i = 1; i <= 1000; i++) x.push_back(static_cast<float>(i) / 100);
  const std::pair<const char*, Real (*)(Real)> functions[] = {
      {"native_sin(a)", sinl},   {"native_cos(a)", cosl},   {"native_exp(a)", expl},         {"native_log(a)", logl},
      {"native_exp2(a)", exp2l}, {"native_sqrt(a)", sqrtl}, {"native_powr(a, 0.5f)", sqrtl}, {"half_log10(a)", log10l}};
  for (const auto& [call, exact] : functions) {
    const std::vector<float> results = evaluate<float>(call, 1, x);
    for (size_t i = 0; i < x.size(); i++)
      ASSERT_LE(std::fabs(results[i] - exact(x[i])), 1e-5 * std::max(exact(x[i]), Real{1})) << call << " of " << x[i];
  }
}

TEST_F(KernelTest, RelaxedMathKeepsSignsAndMostDigits) {
  options = "-cl-fast-relaxed-math";
  std::vector<float> x;
  for (int i = -1000; i <= 1000; i++) x.push_back(static_cast<float>(i) / 10);
  const std::pair<const char*, Real (*)(Real)> functions[] = {{"sin(a)", sinl},
                                                              {"cos(a)", cosl},
                                                              {"sincos(a, &a)", sinl},
                                                              {"exp(a / 16)", [](Real a) { return expl(a / 16); }},
                                                              {"pow(a, 3.0f)", [](Real a) { return a * a * a; }},
                                                              {"length((float2)(a, 0))", fabsl}};
  for (const auto& [call, exact] : functions) {
    const std::vector<float> results = evaluate<float>(call, 1, x);
    for (size_t i = 0; i < x.size(); i++)
      ASSERT_LE(std::fabs(results[i] - exact(x[i])), 1e-4 * std::max(std::fabs(exact(x[i])), Real{1}))
          << call << " of " << x[i];
  }
}

TEST_F(KernelTest, RelaxedMathKeepsDivisionWithinItsBound) {
  options = "-cl-fast-relaxed-math";
  std::vector<float> a{-0x1.09ce42p-38F}, b{-0x1.0b2ffap-44F};
  std::mt19937 random(1);
  while (a.size() < 1 << 16)
    for (std::vector<float>* each : {&a, &b}) each->push_back(std::uniform_real_distribution(1.0F, 2.0F)(random));
  const std::vector<float> quotients = evaluate<float>("a / b", 1, a, b);
  for (size_t i = 0; i < a.size(); i++)
    ASSERT_LE(ulp_error(quotients[i], Real{a[i]} / b[i]), 2.5) << a[i] << " / " << b[i];
}

TEST_F(KernelTest, LengthNeitherOverflowsNorUnderflows) {
  const std::vector<float> scales = {flushes<float>() ? 0x1p-126F : 0x1p-140F, 0x1p-70F, 1, 0x1p70F, 0x1p120F};
  const std::vector<float> lengths = evaluate<float>("length((float2)(3, 4) * a)", 1, scales);
  const std::vector<float> directions = evaluate<float>("normalize((float3)(3, 0, 4) * a).z", 1, scales);
  for (size_t i = 0; i < scales.size(); i++) {
    EXPECT_LE(ulp_error(lengths[i], 5 * Real{scales[i]}), 3) << scales[i];
    EXPECT_LE(ulp_error(directions[i], Real{4} / 5), 3) << scales[i];
  }
  EXPECT_EQ(evaluate<float>("normalize((float2)(a, 0)).x", 1, std::vector<float>{0, -INFINITY}),
            (std::vector{0.F, -1.F}));
}

}  // namespace
}  // namespace heddle::test
