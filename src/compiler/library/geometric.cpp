// Geometric functions. They work on half in float.
#include <cmath>

#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

Value* point(Body& b, unsigned index) {
  return b.parameter(index).bits == 16 ? b.resize_float(b.argument(index), b.getFloatTy()) : b.argument(index);
}

Value* difference(Body& b) {
  Value* first = point(b, 0);
  return b.CreateFSub(first, point(b, 1));
}

Value* times(Body& b, Value* p, Value* factor) { return b.CreateFMul(p, b.splat(factor, lane_count(p->getType()))); }

Value* dot_product(Body& b, Value* p, Value* q) {
  Value* sum = nullptr;
  for (unsigned i = 0; i < lane_count(p->getType()); i++) {
    Value* left = b.lane(p, i);
    Value* right = b.lane(q, i);
    sum = sum ? b.mad(left, right, sum) : b.CreateFMul(left, right);
  }
  return sum;
}

Value* dot(Body& b) {
  if (b.parameter(0).kind != Parameter::Kind::Float) return integer_dot(b);
  Value* p = point(b, 0);
  return b.resize_float(dot_product(b, p, point(b, 1)), b.result_type());
}

Value* cross(Body& b) {
  Value* p = point(b, 0);
  Value* q = point(b, 1);
  Value* result = b.from_lanes(lane_count(p->getType()), [&](unsigned i) -> Value* {
    if (i == 3) return llvm::ConstantFP::get(p->getType()->getScalarType(), 0);
    // Not fused, so that parallel vectors give exactly zero.
    auto product = [&](unsigned j, unsigned k) {
      Value* left = b.lane(p, j % 3);
      return b.CreateFMul(left, b.lane(q, k % 3));
    };
    Value* first = product(i + 1, i + 2);
    return b.CreateFSub(first, product(i + 2, i + 1));
  });
  return b.resize_float(result, b.result_type());
}

/// Whether a sum of squares has overflowed, or may have lost bits to underflow.
Value* is_extreme(Body& b, Value* squares) {
  Value* tiny = b.CreateFCmpOLT(squares, Body::real(squares, squares->getType()->isFloatTy() ? 0x1p-100 : 0x1p-900));
  return b.CreateOr(tiny, b.CreateFCmpOEQ(squares, Body::real(squares, INFINITY)));
}

/// The power of two that brings such a vector into range.
Value* rescue_factor(Body& b, Value* squares) {
  const bool single = squares->getType()->isFloatTy();
  return b.CreateSelect(b.CreateFCmpOLT(squares, Body::real(squares, 1)),
                        Body::real(squares, single ? 0x1p86 : 0x1p563),
                        Body::real(squares, single ? 0x1p-66 : 0x1p-514));
}

Value* fast_length(Body& b, Value* p) { return square_root(b, dot_product(b, p, p)); }

Value* length(Body& b, Value* p) {
  if (!p->getType()->isVectorTy()) return b.resize_float(b.fabs(p), b.result_type());
  Value* squares = dot_product(b, p, p);
  Value* usual = square_root(b, squares);
  if (b.options().relaxed_math) return b.resize_float(usual, b.result_type());
  auto rescaled = [&] {
    Value* factor = rescue_factor(b, squares);
    return b.CreateFDiv(fast_length(b, times(b, p, factor)), factor);
  };
  return b.resize_float(b.choose(is_extreme(b, squares), rescaled, [&] { return usual; }, true), b.result_type());
}

Value* fast_normalize(Body& b, Value* p) {
  Value* squares = dot_product(b, p, p);
  Value* inverse = reciprocal_square_root(b, squares);
  return times(b, p, b.CreateSelect(b.CreateFCmpOEQ(squares, Body::real(squares, 0)), Body::real(squares, 1), inverse));
}

Value* normalize(Body& b) {
  Value* p = point(b, 0);
  if (b.options().relaxed_math) return b.resize_float(fast_normalize(b, p), b.result_type());
  Value* squares = dot_product(b, p, p);
  Value* usual = times(b, p, reciprocal_square_root(b, squares));
  auto rescaled = [&] {
    Value* scaled = times(b, p, rescue_factor(b, squares));
    // If any component is infinite, those count as 1 and the others as 0.
    Value* infinite = b.CreateFCmpOEQ(b.fabs(p), Body::real(p, INFINITY));
    Value* unit = b.intrinsic(Intrinsic::copysign, {b.CreateSelect(infinite, Body::real(p, 1), Body::real(p, 0)), p});
    Value* any = b.CreateFCmpOEQ(dot_product(b, scaled, scaled), Body::real(squares, INFINITY));
    return fast_normalize(b, b.CreateSelect(any, unit, scaled));
  };
  return b.resize_float(b.choose(is_extreme(b, squares), rescaled, [&] { return usual; }, true), b.result_type());
}

constexpr Builtin kTable[] = {
    {"dot", 2, dot},
    {"cross", 2, cross},
    {"length", 1, [](Body& b) { return length(b, point(b, 0)); }},
    {"distance", 2, [](Body& b) { return length(b, difference(b)); }},
    {"normalize", 1, normalize},
    {"fast_length", 1, [](Body& b) { return b.resize_float(fast_length(b, point(b, 0)), b.result_type()); }},
    {"fast_distance", 2, [](Body& b) { return b.resize_float(fast_length(b, difference(b)), b.result_type()); }},
    {"fast_normalize", 1, [](Body& b) { return b.resize_float(fast_normalize(b, point(b, 0)), b.result_type()); }},
};

}  // namespace

Family geometric_functions() { return kTable; }

}  // namespace heddle::compiler::library
