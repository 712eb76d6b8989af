// Common functions. min, max and clamp serve integers too.
#include <numbers>

#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

/// In this order of operands a NaN becomes `low`, as the spec's fmin(fmax(x, low), high) has it.
Value* clamp(Body& b, Value* x, Value* low, Value* high) { return minimum(b, maximum(b, x, low), high); }

Value* clamp_arguments(Body& b) {
  Value* low = b.operand(1);
  return clamp(b, b.argument(0), low, b.operand(2));
}

/// half has too few bits for the intermediate values of these formulas.
Value* precise_operand(Body& b, unsigned index) {
  Value* value = b.operand(index);
  return value->getType()->getScalarType()->isHalfTy() ? b.resize_float(value, b.getFloatTy()) : value;
}

Value* scaled(Body& b, double factor) {
  Value* x = precise_operand(b, 0);
  return b.resize_float(b.CreateFMul(x, Body::real(x, factor)), b.result_type());
}

Value* mix(Body& b) {
  Value* x = precise_operand(b, 0);
  Value* difference = b.CreateFSub(precise_operand(b, 1), x);
  return b.resize_float(b.mad(difference, precise_operand(b, 2), x), b.result_type());
}

Value* step(Body& b) {
  Value* x = b.argument(1);
  return b.CreateSelect(b.CreateFCmpOLT(x, b.operand(0)), Body::real(x, 0), Body::real(x, 1));
}

Value* smoothstep(Body& b) {
  Value* start = precise_operand(b, 0);
  Value* span = b.CreateFSub(precise_operand(b, 1), start);
  Value* t = b.CreateFDiv(b.CreateFSub(precise_operand(b, 2), start), span);
  t = clamp(b, t, Body::real(t, 0), Body::real(t, 1));
  Value* slope = b.mad(t, Body::real(t, -2), Body::real(t, 3));
  return b.resize_float(b.CreateFMul(b.CreateFMul(t, t), slope), b.result_type());
}

Value* sign(Body& b) {
  Value* x = b.argument(0);
  Value* zero = Body::real(x, 0);
  Value* size = b.CreateSelect(b.CreateFCmpONE(x, zero), Body::real(x, 1), zero);
  Value* result = b.intrinsic(Intrinsic::copysign, {size, x});
  return b.CreateSelect(b.CreateFCmpUNO(x, x), zero, result);
}

constexpr Builtin kTable[] = {
    {"min", 2, [](Body& b) { return minimum(b, b.operand(1), b.argument(0)); }},
    {"max", 2, [](Body& b) { return maximum(b, b.operand(1), b.argument(0)); }},
    {"clamp", 3, clamp_arguments},
    {"degrees", 1, [](Body& b) { return scaled(b, 180 / std::numbers::pi); }},
    {"radians", 1, [](Body& b) { return scaled(b, std::numbers::pi / 180); }},
    {"mix", 3, mix},
    {"step", 2, step},
    {"smoothstep", 3, smoothstep},
    {"sign", 1, sign},
};

}  // namespace

// Each form is one instruction on its machine.
Value* minimum(Body& body, Value* a, Value* b) {
  if (a->getType()->isIntOrIntVectorTy())
    return body.intrinsic(body.is_signed() ? Intrinsic::smin : Intrinsic::umin, {a, b});
  return body.target().has_min_max_number ? body.CreateMinNum(a, b) : body.CreateSelect(body.CreateFCmpOLT(a, b), a, b);
}

Value* maximum(Body& body, Value* a, Value* b) {
  if (a->getType()->isIntOrIntVectorTy())
    return body.intrinsic(body.is_signed() ? Intrinsic::smax : Intrinsic::umax, {a, b});
  return body.target().has_min_max_number ? body.CreateMaxNum(a, b) : body.CreateSelect(body.CreateFCmpOGT(a, b), a, b);
}

Family common_functions() { return kTable; }

}  // namespace heddle::compiler::library
