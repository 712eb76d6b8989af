#include "compiler/passes/quotients.h"

#include <llvm/Analysis/VectorUtils.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

/// The unsigned quotient of 64-bit lanes, from two estimates that never exceed it. The first leaves less than 2^16 of
/// it, and the second at most 1.
Value* long_quotient(IRBuilderBase& builder, Value* a, Value* b) {
  Type *type = a->getType(), *real = type->getWithNewType(builder.getDoubleTy());
  Value* inverse = builder.CreateFDiv(ConstantFP::get(real, 1 - 0x1p-50), builder.CreateUIToFP(b, real));
  const auto estimate = [&](Value* dividend, unsigned dropped_bits) {
    Value* scaled = builder.CreateFMul(inverse, ConstantFP::get(real, 1.0 / (1 << dropped_bits)));
    Value* whole = builder.CreateUnaryIntrinsic(Intrinsic::floor,
                                                builder.CreateFMul(builder.CreateUIToFP(dividend, real), scaled));
    // Adding 2^52 leaves the number in the low bits. AVX2 has no such conversion.
    Value* bias = ConstantFP::get(real, 0x1p52);
    return builder.CreateShl(builder.CreateXor(builder.CreateBitCast(builder.CreateFAdd(whole, bias), type),
                                               builder.CreateBitCast(bias, type)),
                             dropped_bits);
  };
  Value* coarse = estimate(a, 13);
  Value* rest = builder.CreateSub(a, builder.CreateMul(coarse, b));
  Value* fine = builder.CreateAnd(estimate(rest, 0), 0xffff);
  rest = builder.CreateSub(rest, builder.CreateMul(fine, b));
  return builder.CreateAdd(builder.CreateAdd(coarse, fine), builder.CreateZExt(builder.CreateICmpUGE(rest, b), type));
}

Value* signed_long_quotient(IRBuilderBase& builder, Value* a, Value* b) {
  const auto size_of = [&](Value* value) {
    return builder.CreateBinaryIntrinsic(Intrinsic::abs, value, builder.getFalse());
  };
  Value *dividend = size_of(a), *divisor = size_of(b);
  Value* size = long_quotient(builder, dividend, divisor);
  Value* negative = builder.CreateNeg(size);
  return builder.CreateSelect(builder.CreateIsNeg(builder.CreateXor(a, b)), negative, size);
}

Value* short_quotient(IRBuilderBase& builder, Value* a, Value* b, bool is_signed) {
  const bool needs_double = a->getType()->getScalarSizeInBits() > 16;
  const auto convert = [&](Value* value) {
    Type* real = value->getType()->getWithNewType(needs_double ? builder.getDoubleTy() : builder.getFloatTy());
    return is_signed ? builder.CreateSIToFP(value, real) : builder.CreateUIToFP(value, real);
  };
  Value *dividend = convert(a), *ratio = nullptr;
  if (Value* shared = getSplatValue(b); shared && needs_double) {
    // Rounded up a little, the reciprocal lifts an exact multiple to its quotient, and no other dividend past it.
    Value* inverse = builder.CreateFDiv(ConstantFP::get(builder.getDoubleTy(), 1 + 0x1p-40), convert(shared));
    ratio = builder.CreateFMul(dividend,
                               builder.CreateVectorSplat(cast<VectorType>(a->getType())->getElementCount(), inverse));
  } else {
    ratio = builder.CreateFDiv(dividend, convert(b));
  }
  return is_signed ? builder.CreateFPToSI(ratio, a->getType()) : builder.CreateFPToUI(ratio, a->getType());
}

}  // namespace

Value* divide_through_reals(IRBuilderBase& builder, Instruction::BinaryOps opcode, Value* a, Value* b) {
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Value* quotient = a->getType()->getScalarSizeInBits() <= 32 ? short_quotient(builder, a, b, is_signed)
                    : is_signed                               ? signed_long_quotient(builder, a, b)
                                                              : long_quotient(builder, a, b);
  const bool wants_quotient = opcode == Instruction::SDiv || opcode == Instruction::UDiv;
  return wants_quotient ? quotient : builder.CreateSub(a, builder.CreateMul(quotient, b));
}

}  // namespace heddle::compiler
