// convert_*, and vector loads and stores, whose half forms convert too. No code here changes the rounding mode:
// a directed result is the nearest one, moved by a step if it fell on the wrong side.
#include <cmath>

#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

enum class Rounding : uint8_t { Nearest, Zero, Up, Down };

Rounding rounding_of(llvm::StringRef name, Rounding by_default) {
  if (name.ends_with("_rte")) return Rounding::Nearest;
  if (name.ends_with("_rtz")) return Rounding::Zero;
  if (name.ends_with("_rtp")) return Rounding::Up;
  return name.ends_with("_rtn") ? Rounding::Down : by_default;
}

struct IntegerRange {
  unsigned bits;
  bool is_signed;

  unsigned value_bits() const { return is_signed ? bits - 1 : bits; }
  uint64_t largest() const { return llvm::maskTrailingOnes<uint64_t>(value_bits()); }
  int64_t least() const { return is_signed ? llvm::minIntN(bits) : 0; }
  double end() const { return std::ldexp(1.0, static_cast<int>(value_bits())); }
  bool is_exact_in(const Type* type) const { return static_cast<int>(value_bits()) <= type->getFPMantissaWidth(); }
};

/// Moves `nearest` to the directed result, given whether it is above or below the exact value.
Value* direct(Body& b, Value* nearest, Value* above, Value* below, Rounding rounding) {
  Value* bits = b.bits(nearest);
  Value* negative = b.CreateIsNeg(bits);
  Value* outward = b.CreateSelect(negative, Body::integer(bits, -1), Body::integer(bits, 1));
  Value* wrong = rounding == Rounding::Up ? below : above;
  Value* step = rounding == Rounding::Up ? outward : b.CreateNeg(outward);
  if (rounding == Rounding::Zero) {
    wrong = b.CreateSelect(negative, below, above);
    step = Body::integer(bits, -1);
  }
  return b.CreateBitCast(b.CreateSelect(wrong, b.CreateAdd(bits, step), bits), nearest->getType());
}

Value* float_to_float(Body& b, Value* x, Type* to, Rounding rounding) {
  Value* nearest = b.resize_float(x, to);
  if (rounding == Rounding::Nearest || to->getScalarSizeInBits() >= x->getType()->getScalarSizeInBits()) return nearest;
  Value* back = b.resize_float(nearest, x->getType());
  Value* above = b.CreateFCmpOGT(back, x);
  return direct(b, nearest, above, b.CreateFCmpOLT(back, x), rounding);
}

Value* truncate_to_integer(Body& b, Value* x, Type* to, bool is_signed) {
  // Vector units convert to signed words only, and those hold every narrower type.
  if (to->getScalarSizeInBits() < 32)
    return b.CreateTrunc(truncate_to_integer(b, x, to->getWithNewBitWidth(32), true), to);
  return b.CreateFreeze(is_signed ? b.CreateFPToSI(x, to) : b.CreateFPToUI(x, to));
}

Value* integer_to_float(Body& b, Value* x, IntegerRange from, Type* to, Rounding rounding) {
  // float is exact up to where half overflows, and two roundings in one direction are as good as one.
  if (to->getScalarType()->isHalfTy())
    return float_to_float(b, integer_to_float(b, x, from, to->getWithNewType(b.getFloatTy()), rounding), to, rounding);
  Value* nearest = from.is_signed ? b.CreateSIToFP(x, to) : b.CreateUIToFP(x, to);
  if (rounding == Rounding::Nearest || from.is_exact_in(to)) return nearest;
  Value* past_end = b.CreateFCmpOGE(nearest, Body::real(nearest, from.end()));
  Value* back = truncate_to_integer(b, nearest, x->getType(), from.is_signed);
  auto less = [&](Value* p, Value* q) { return from.is_signed ? b.CreateICmpSLT(p, q) : b.CreateICmpULT(p, q); };
  Value* above = b.CreateOr(past_end, less(x, back));
  Value* within = b.CreateNot(past_end);
  return direct(b, nearest, above, b.CreateAnd(within, less(back, x)), rounding);
}

Value* float_to_integer(Body& b, Value* x, Type* to, IntegerRange range, Rounding rounding, bool saturate) {
  if (x->getType()->getScalarType()->isHalfTy()) x = b.resize_float(x, b.getFloatTy());
  // A sum with this constant holds a small x, rounded to nearest, in its low bits. That saves converting pixels.
  constexpr double kRounder = 0x1.8p23;
  const bool by_sum =
      rounding == Rounding::Nearest && saturate && range.bits <= 16 && x->getType()->getScalarType()->isFloatTy();
  if (rounding == Rounding::Nearest && !by_sum) x = b.intrinsic(Intrinsic::roundeven, {x});
  if (rounding == Rounding::Up) x = b.intrinsic(Intrinsic::ceil, {x});
  if (rounding == Rounding::Down) x = b.intrinsic(Intrinsic::floor, {x});
  if (!saturate) return truncate_to_integer(b, x, to, range.is_signed);

  if (range.is_signed) x = b.CreateSelect(b.CreateFCmpORD(x, x), x, Body::real(x, 0));
  x = maximum(b, x, Body::real(x, static_cast<double>(range.least())));
  if (range.is_exact_in(x->getType())) {
    x = minimum(b, x, Body::real(x, range.end() - 1));
    if (by_sum) return b.CreateTrunc(b.bits(b.CreateFAdd(x, Body::real(x, kRounder))), to);
    return truncate_to_integer(b, x, to, range.is_signed);
  }
  Value* converted = truncate_to_integer(b, x, to, range.is_signed);
  return b.CreateSelect(b.CreateFCmpOLT(x, Body::real(x, range.end())), converted,
                        llvm::ConstantInt::get(to, range.largest()));
}

Value* saturate_integer(Body& b, Value* x, IntegerRange from, IntegerRange to) {
  if (from.least() < to.least()) x = maximum(b, x, Body::integer(x, to.least()));
  if (from.largest() > to.largest()) x = minimum(b, x, llvm::ConstantInt::get(x->getType(), to.largest()));
  return x;
}

Value* convert(Body& b) {
  Value* x = b.argument(0);
  Type* to = b.result_type();
  const bool from_float = b.parameter(0).kind == Parameter::Kind::Float;
  const IntegerRange from{b.parameter(0).bits, b.is_signed()};
  if (to->isFPOrFPVectorTy()) {
    const Rounding rounding = rounding_of(b.name(), Rounding::Nearest);
    return from_float ? float_to_float(b, x, to, rounding) : integer_to_float(b, x, from, to, rounding);
  }
  const IntegerRange range{to->getScalarSizeInBits(), !b.name().starts_with("convert_u")};
  const bool saturate = b.name().contains("_sat");
  if (from_float) return float_to_integer(b, x, to, range, rounding_of(b.name(), Rounding::Zero), saturate);
  return b.CreateIntCast(saturate ? saturate_integer(b, x, from, range) : x, to, from.is_signed);
}

/// The address of vector number `offset`. The aligned forms space three lanes as four.
Value* vector_address(Body& b, Type* type, Value* offset, Value* base) {
  const unsigned lanes = lane_count(type);
  const uint64_t spacing = b.name().contains("a_half") ? llvm::PowerOf2Ceil(lanes) : lanes;
  return b.CreateGEP(llvm::ArrayType::get(type->getScalarType(), spacing), base, offset);
}

llvm::Align element_alignment(const Type* type) { return llvm::Align(type->getScalarSizeInBits() / 8); }

Value* load(Body& b, Type* type) {
  return b.CreateAlignedLoad(type, vector_address(b, type, b.argument(0), b.argument(1)), element_alignment(type));
}

Value* store(Body& b, Value* value) {
  Type* type = value->getType();
  return b.CreateAlignedStore(value, vector_address(b, type, b.argument(1), b.argument(2)), element_alignment(type));
}

Value* load_half(Body& b) {
  return b.resize_float(load(b, b.result_type()->getWithNewType(b.getHalfTy())), b.result_type());
}

Value* store_half(Body& b) {
  return store(b, float_to_float(b, b.argument(0), b.getHalfTy(), rounding_of(b.name(), Rounding::Nearest)));
}

constexpr Builtin kTable[] = {
    {"convert_*", 1, convert},
    {"vload_half*", 2, load_half},
    {"vloada_half*", 2, load_half},
    {"vload*", 2, [](Body& b) { return load(b, b.result_type()); }},
    {"vstore_half*", 3, store_half},
    {"vstorea_half*", 3, store_half},
    {"vstore*", 3, [](Body& b) { return store(b, b.argument(0)); }},
};

}  // namespace

Value* double_to_half(Body& b, Value* x) {
  // Round to odd at float's precision, so that the last rounding sees whether any bits were dropped.
  constexpr int64_t kDropped = (int64_t{1} << 29) - 1;
  Value* bits = b.bits(x);
  Value* sticky = b.CreateAdd(b.CreateAnd(bits, kDropped), Body::integer(bits, kDropped));
  Value* odd = b.CreateAnd(b.CreateOr(bits, sticky), Body::integer(bits, ~kDropped));
  return b.resize_float(b.resize_float(b.CreateBitCast(odd, x->getType()), b.getFloatTy()), b.getHalfTy());
}

Family conversions() { return kTable; }

}  // namespace heddle::compiler::library
