// Exports the math routines for one type. The build defines REAL as float or double, and SUFFIX to go with it.
#include "builtins/math/exact.h"
#include "builtins/math/inverse_trigonometric.h"
#include "builtins/math/power.h"
#include "builtins/math/special.h"
#include "builtins/math/trigonometric.h"

#define ROUTINE(name, parameters, arguments)                                       \
  auto export_##name parameters->decltype(name arguments) EXPORT_AS(#name SUFFIX); \
  auto export_##name parameters->decltype(name arguments) { return name arguments; }
#define UNARY(name) ROUTINE(name, (REAL x), (x))
#define BINARY(name) ROUTINE(name, (REAL x, REAL y), (x, y))
#define WITH_INTEGER(name) ROUTINE(name, (REAL x, int n), (x, n))

namespace heddle::builtins {

UNARY(exp)
UNARY(exp2)
UNARY(exp10)
UNARY(expm1)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
UNARY(cbrt)
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(sincos)
UNARY(sinpi)
UNARY(cospi)
UNARY(tanpi)
UNARY(asin)
UNARY(acos)
UNARY(atan)
UNARY(asinpi)
UNARY(acospi)
UNARY(atanpi)
UNARY(erf)
UNARY(erfc)
UNARY(tgamma)
UNARY(lgamma)
UNARY(lgamma_r)
UNARY(ilogb)
UNARY(logb)
UNARY(frexp)
BINARY(atan2)
BINARY(atan2pi)
BINARY(hypot)
BINARY(pow)
BINARY(powr)
BINARY(fmod)
BINARY(remainder)
BINARY(remquo)
WITH_INTEGER(pown)
WITH_INTEGER(rootn)
WITH_INTEGER(ldexp)

#ifdef WITH_FAST_FORMS
UNARY(iterated_rsqrt)
UNARY(fast_sin)
UNARY(fast_cos)
UNARY(fast_sincos)
UNARY(fast_tan)
BINARY(fast_pow)
BINARY(fast_powr)
#endif

}  // namespace heddle::builtins
