// Integer functions, extended bit operations and integer dot products.
#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

unsigned width(const Value* value) { return value->getType()->getScalarSizeInBits(); }

Value* resize(Body& b, Value* value, unsigned bits, bool is_signed) {
  return b.CreateIntCast(value, value->getType()->getWithNewBitWidth(bits), is_signed);
}

Value* shift_right(Body& b, Value* value, unsigned count, bool is_signed) {
  return is_signed ? b.CreateAShr(value, count) : b.CreateLShr(value, count);
}

template <Intrinsic::ID if_signed, Intrinsic::ID if_unsigned>
Value* binary(Body& b) {
  return b.intrinsic(b.is_signed() ? if_signed : if_unsigned, {b.argument(0), b.argument(1)});
}

template <Intrinsic::ID id>
Value* defined_everywhere(Body& b) {
  return b.intrinsic(id, {b.argument(0), b.getFalse()});
}

Value* abs_diff(Body& b) {
  Value* larger = maximum(b, b.argument(0), b.argument(1));
  return b.CreateSub(larger, minimum(b, b.argument(0), b.argument(1)));
}

template <bool round_up>
Value* half_add(Body& b) {
  Value* x = b.argument(0);
  Value* y = b.argument(1);
  Value* half_difference = shift_right(b, b.CreateXor(x, y), 1, b.is_signed());
  return round_up ? b.CreateSub(b.CreateOr(x, y), half_difference) : b.CreateAdd(b.CreateAnd(x, y), half_difference);
}

Value* wide_product(Body& b) {
  const unsigned bits = 2 * width(b.argument(0));
  Value* x = resize(b, b.argument(0), bits, b.is_signed());
  return b.CreateMul(x, resize(b, b.argument(1), bits, b.is_signed()));
}

/// From 32-bit halves: no CPU has a vector multiply with a 128-bit result.
Value* mul_hi_64(Body& b) {
  Value* x = b.argument(0);
  Value* y = b.argument(1);
  auto low = [&](Value* value) { return b.CreateAnd(value, 0xffffffff); };
  auto high = [&](Value* value) { return b.CreateLShr(value, 32); };
  Value* x_low = low(x);
  Value* x_high = high(x);
  Value* y_low = low(y);
  Value* y_high = high(y);
  Value* carry = high(b.CreateMul(x_low, y_low));
  Value* first = b.CreateAdd(b.CreateMul(x_high, y_low), carry);
  Value* second = b.CreateAdd(b.CreateMul(x_low, y_high), low(first));
  Value* result = b.CreateAdd(b.CreateAdd(b.CreateMul(x_high, y_high), high(first)), high(second));
  if (!b.is_signed()) return result;
  result = b.CreateSub(result, b.CreateAnd(b.CreateAShr(x, 63), y));
  return b.CreateSub(result, b.CreateAnd(b.CreateAShr(y, 63), x));
}

Value* mul_hi(Body& b) {
  const unsigned bits = width(b.argument(0));
  if (bits == 64 && !b.target().has_wide_multiply) return mul_hi_64(b);
  return b.CreateTrunc(b.CreateLShr(wide_product(b), bits), b.result_type());
}

Value* mad_sat(Body& b) {
  // The sum as two words, which fits if the high one only extends the low one.
  Value* addend = b.argument(2);
  const unsigned bits = width(addend);
  Value* low = b.CreateAdd(b.CreateMul(b.argument(0), b.argument(1)), addend);
  Value* carry = b.CreateZExt(b.CreateICmpULT(low, addend), b.result_type());
  Value* high = b.CreateAdd(mul_hi(b), carry);
  if (!b.is_signed()) return b.CreateSelect(b.CreateIsNull(high), low, Body::integer(low, -1));
  high = b.CreateAdd(high, b.CreateAShr(addend, bits - 1));
  Value* largest = llvm::ConstantInt::get(b.result_type(), llvm::APInt::getSignedMaxValue(bits));
  Value* limit = b.CreateXor(b.CreateAShr(high, bits - 1), largest);
  return b.CreateSelect(b.CreateICmpEQ(high, b.CreateAShr(low, bits - 1)), low, limit);
}

Value* upsample(Body& b) {
  Value* high = b.CreateShl(b.CreateZExt(b.argument(0), b.result_type()), width(b.argument(0)));
  return b.CreateOr(high, b.CreateZExt(b.argument(1), b.result_type()));
}

Value* mul24(Body& b) { return b.CreateMul(b.argument(0), b.argument(1)); }

/// A bit field's offset or count, in the result's type, and wrapped so that it is a valid shift.
Value* shift_count(Body& b, Value* count) {
  Type* type = b.result_type();
  count = b.CreateAnd(count, type->getScalarSizeInBits() - 1);
  return b.splat(b.CreateZExtOrTrunc(count, type->getScalarType()), lane_count(type));
}

Value* bitfield_insert(Body& b) {
  Value* base = b.argument(0);
  Value* offset = shift_count(b, b.argument(2));
  Value* ones = b.CreateLShr(Body::integer(base, -1), shift_count(b, b.CreateNeg(b.argument(3))));
  Value* field = b.CreateShl(ones, offset);
  Value* changes = b.CreateAnd(b.CreateXor(base, b.CreateShl(b.argument(1), offset)), field);
  return b.CreateSelect(b.CreateIsNull(b.argument(3)), base, b.CreateXor(base, changes));
}

template <bool is_signed>
Value* bitfield_extract(Body& b) {
  Value* count = b.argument(2);
  Value* at_top = b.CreateShl(b.argument(0), shift_count(b, b.CreateNeg(b.CreateAdd(b.argument(1), count))));
  Value* down = shift_count(b, b.CreateNeg(count));
  Value* field = is_signed ? b.CreateAShr(at_top, down) : b.CreateLShr(at_top, down);
  return b.CreateSelect(b.CreateIsNull(count), Body::integer(field, 0), field);
}

/// Serves `char4` operands and packed ones, whose signedness is in the name: dot_4x8packed_us_int.
Value* dot_product(Body& b) {
  const llvm::StringRef signs = b.name().split("packed_").second;
  auto is_signed = [&](unsigned index) { return signs.empty() ? b.is_signed(index) : signs[index] == 's'; };
  auto component = [&](unsigned index, unsigned i) {
    Value* operand = b.argument(index);
    if (!signs.empty()) return shift_right(b, b.CreateShl(operand, 24 - 8 * i), 24, is_signed(index));
    return resize(b, b.lane(operand, i), 32, is_signed(index));
  };
  Value* sum = b.getInt32(0);
  for (unsigned i = 0; i < 4; i++) {
    Value* left = component(0, i);
    sum = b.CreateAdd(b.CreateMul(left, component(1, i)), sum);
  }
  if (b.argument_count() == 2) return sum;
  return b.intrinsic(is_signed(0) || is_signed(1) ? Intrinsic::sadd_sat : Intrinsic::uadd_sat, {sum, b.argument(2)});
}

constexpr Builtin kTable[] = {
    {"abs", 1, [](Body& b) { return b.is_signed() ? defined_everywhere<Intrinsic::abs>(b) : b.argument(0); }},
    {"abs_diff", 2, abs_diff},
    {"add_sat", 2, binary<Intrinsic::sadd_sat, Intrinsic::uadd_sat>},
    {"sub_sat", 2, binary<Intrinsic::ssub_sat, Intrinsic::usub_sat>},
    {"hadd", 2, half_add<false>},
    {"rhadd", 2, half_add<true>},
    {"clz", 1, defined_everywhere<Intrinsic::ctlz>},
    {"ctz", 1, defined_everywhere<Intrinsic::cttz>},
    {"popcount", 1, [](Body& b) { return b.intrinsic(Intrinsic::ctpop, {b.argument(0)}); }},
    {"mul_hi", 2, mul_hi},
    {"mad_hi", 3, [](Body& b) { return b.CreateAdd(mul_hi(b), b.argument(2)); }},
    {"mad_sat", 3, mad_sat},
    {"rotate", 2, [](Body& b) { return b.intrinsic(Intrinsic::fshl, {b.argument(0), b.argument(0), b.argument(1)}); }},
    {"upsample", 2, upsample},
    {"mul24", 2, mul24},
    {"mad24", 3, [](Body& b) { return b.CreateAdd(mul24(b), b.argument(2)); }},
    {"bit_reverse", 1, [](Body& b) { return b.intrinsic(Intrinsic::bitreverse, {b.argument(0)}); }},
    {"bitfield_insert", 4, bitfield_insert},
    {"bitfield_extract_signed", 3, bitfield_extract<true>},
    {"bitfield_extract_unsigned", 3, bitfield_extract<false>},
    {"dot_4x8packed_*", 2, dot_product},
    {"dot_acc_sat*", 3, dot_product},
};

}  // namespace

Value* integer_dot(Body& b) { return dot_product(b); }
Family integer_functions() { return kTable; }

}  // namespace heddle::compiler::library
