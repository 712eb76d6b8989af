// fma for a CPU that has no such instruction.
#include "builtins/math/real.h"

namespace heddle::builtins {

float soft_fma(float a, float b, float c) EXPORT_AS("fma.f32");
double soft_fma(double a, double b, double c) EXPORT_AS("fma.f64");

/// The product is exact in double. The sum is rounded to odd, so that rounding it again to float does no harm.
float soft_fma(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double from_c = sum - product;
  const double error = (product - (sum - from_c)) + (c - from_c);
  const uint64_t toward_zero = bits(sum) - ((bits(sum) ^ bits(error)) >> 63);
  return static_cast<float>(select(fabs(error) > 0, bit_cast<double>(toward_zero | 1), sum));
}

namespace {

using Wide = unsigned _BitInt(128);

/// mantissa 2^exponent, with the mantissa's top bit at position 125 when it is normalised.
struct Term {
  Wide mantissa;
  int exponent;
};

int top_bit(Wide x) { return 127 - __builtin_clzg(x); }

Term unpack(double x) {
  const auto biased = static_cast<int>(bits(fabs(x)) >> 52);
  const uint64_t fraction = bits(x) & ((uint64_t{1} << 52) - 1);
  return {biased == 0 ? fraction : fraction | uint64_t{1} << 52, max(biased, 1) - 1075};
}

Term normalize(Term term) {
  const int shift = 125 - top_bit(term.mantissa);
  return {term.mantissa << shift, term.exponent - shift};
}

/// Sets the last bit if any set bit is lost.
Wide shift_down(Wide x, int count) {
  count = min(count, 127);
  const Wide kept = x >> count;
  return kept << count == x ? kept : kept | 1;
}

double round_to_double(Term term) {
  const int exponent = max(term.exponent + top_bit(term.mantissa), -1022);
  if (exponent > 1023) return kInfinity<double>;
  const int excess = exponent - 54 - term.exponent;  // Keeps two bits to round by.
  const auto kept = static_cast<uint64_t>(excess > 0 ? shift_down(term.mantissa, excess) : term.mantissa << -excess);
  const uint64_t rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
  return bit_cast<double>((static_cast<uint64_t>(exponent + 1022) << 52) + rounded);
}

}  // namespace

SLOW_PATH double soft_fma(double a, double b, double c) {
  if (a == 0 || b == 0 || !__builtin_isfinite(a) || !__builtin_isfinite(b)) return a * b + c;
  if (!__builtin_isfinite(c)) return c;
  if (c == 0) return a * b;
  const Term left = unpack(a);
  const Term right = unpack(b);
  const Term product = normalize({left.mantissa * right.mantissa, left.exponent + right.exponent});
  const Term addend = normalize(unpack(c));
  const int exponent = max(product.exponent, addend.exponent);
  const Wide p = shift_down(product.mantissa, exponent - product.exponent);
  const Wide q = shift_down(addend.mantissa, exponent - addend.exponent);
  const bool product_negative = sign_bit(a) != sign_bit(b);
  const Wide size = product_negative == sign_bit(c) ? p + q : max(p, q) - min(p, q);
  if (size == 0) return 0;
  return negate_if(round_to_double({size, exponent}), (p > q ? product_negative : sign_bit(c)) ? 1 : 0);
}

}  // namespace heddle::builtins
