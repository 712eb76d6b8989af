#include "compiler/targets/cpu/missing_instructions.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <cmath>

#include "compiler/passes/quotients.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

Constant* real(const Value* like, double value) { return ConstantFP::get(like->getType(), value); }
Value* size_of(IRBuilderBase& builder, Value* x) { return builder.CreateUnaryIntrinsic(Intrinsic::fabs, x); }

Value* rounded(IRBuilderBase& builder, Intrinsic::ID kind, Value* x) {
  Type* type = x->getType();
  if (type->getScalarType()->isHalfTy())
    return builder.CreateFPTrunc(
        rounded(builder, kind, builder.CreateFPExt(x, type->getWithNewType(builder.getFloatTy()))), type);
  // From here on every number is whole, so adding this to a smaller one rounds that to the nearest.
  Value* limit = real(x, std::ldexp(1.0, type->getFPMantissaWidth() - 1));
  Value* size = size_of(builder, x);
  Value* whole = builder.CreateFSub(builder.CreateFAdd(size, limit), limit);
  const auto one_if = [&](Value* condition) { return builder.CreateSelect(condition, real(x, 1), real(x, 0)); };
  if (kind == Intrinsic::trunc) {
    whole = builder.CreateFSub(whole, one_if(builder.CreateFCmpOGT(whole, size)));
  } else if (kind != Intrinsic::roundeven) {
    whole = builder.CreateCopySign(whole, x);
    whole = kind == Intrinsic::floor ? builder.CreateFSub(whole, one_if(builder.CreateFCmpOGT(whole, x)))
                                     : builder.CreateFAdd(whole, one_if(builder.CreateFCmpOLT(whole, x)));
  }
  return builder.CreateSelect(builder.CreateFCmpOLT(size, limit), builder.CreateCopySign(whole, x), x);
}

Value* expand_rounding(IRBuilderBase& builder, const IntrinsicInst& call) {
  const Intrinsic::ID kind = call.getIntrinsicID();
  if (is_contained({Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc, Intrinsic::roundeven}, kind))
    return rounded(builder, kind, call.getArgOperand(0));
  if (kind != Intrinsic::minnum && kind != Intrinsic::maxnum) return nullptr;
  Value *a = call.getArgOperand(0), *b = call.getArgOperand(1);
  Value* takes_a = kind == Intrinsic::minnum ? builder.CreateFCmpOLT(a, b) : builder.CreateFCmpOGT(a, b);
  Value* unless_nan = builder.CreateSelect(takes_a, a, b);
  return builder.CreateSelect(builder.CreateFCmpOEQ(b, b), unless_nan, a);
}

Value* from_long(IRBuilderBase& builder, Value* x, bool is_signed, Type* to) {
  Type *word = to->getWithNewType(builder.getInt32Ty()), *wide = to->getWithNewType(builder.getDoubleTy());
  const auto constant = [&](uint64_t value) { return ConstantInt::get(x->getType(), value); };
  if (to != wide) {
    // What a double cannot hold is rounded to odd, so that the last rounding sees whether any bits were dropped.
    constexpr uint64_t kExact = uint64_t{1} << 53, kDropped = (1 << 11) - 1;
    Value* sticky = builder.CreateAdd(builder.CreateAnd(x, kDropped), constant(kDropped));
    Value* odd = builder.CreateAnd(builder.CreateOr(x, sticky), ~kDropped);
    Value* fits = is_signed ? builder.CreateICmpULT(builder.CreateAdd(x, constant(kExact)), constant(2 * kExact))
                            : builder.CreateICmpULT(x, constant(kExact));
    x = builder.CreateSelect(fits, x, odd);
  }
  Value* high = builder.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP,
                                   builder.CreateTrunc(builder.CreateLShr(x, 32), word), wide);
  Value* low = builder.CreateUIToFP(builder.CreateTrunc(x, word), wide);
  Value* sum = builder.CreateFAdd(builder.CreateFMul(high, real(high, 0x1p32)), low);
  // A float is exact up to where half overflows.
  return to == wide ? sum
                    : builder.CreateFPTrunc(builder.CreateFPTrunc(sum, to->getWithNewType(builder.getFloatTy())), to);
}

Value* to_long(IRBuilderBase& builder, Value* x, bool is_signed, Type* to) {
  Type *word = to->getWithNewType(builder.getInt32Ty()), *wide = to->getWithNewType(builder.getDoubleTy());
  x = builder.CreateFPExt(x, wide);
  Value* size = is_signed ? size_of(builder, x) : x;
  Value* high = builder.CreateFreeze(builder.CreateFPToUI(builder.CreateFMul(size, real(x, 0x1p-32)), word));
  Value* rest = builder.CreateFSub(size, builder.CreateFMul(builder.CreateUIToFP(high, wide), real(x, 0x1p32)));
  Value* low = builder.CreateZExt(builder.CreateFPToUI(rest, word), to);
  Value* whole = builder.CreateOr(builder.CreateShl(builder.CreateZExt(high, to), 32), low);
  if (!is_signed) return whole;
  Value* negated = builder.CreateNeg(whole);
  return builder.CreateSelect(builder.CreateFCmpOLT(x, real(x, 0)), negated, whole);
}

Value* expand_conversion(IRBuilderBase& builder, const CastInst& cast) {
  const bool is_signed = isa<SIToFPInst, FPToSIInst>(cast);
  if (isa<SIToFPInst, UIToFPInst>(cast) && cast.getSrcTy()->isIntOrIntVectorTy(64))
    return from_long(builder, cast.getOperand(0), is_signed, cast.getType());
  if (isa<FPToSIInst, FPToUIInst>(cast) && cast.getType()->isIntOrIntVectorTy(64))
    return to_long(builder, cast.getOperand(0), is_signed, cast.getType());
  return nullptr;
}

Value* expand_division(IRBuilderBase& builder, const BinaryOperator& division) {
  using namespace PatternMatch;
  const unsigned bits = division.getType()->getScalarSizeInBits();
  Value* divisor = division.getOperand(1);
  // For these constants the back end multiplies or shifts.
  if (bits <= 32 ? isa<Constant>(divisor) : bits != 64 || match(divisor, m_Power2())) return nullptr;
  return divide_through_reals(builder, division.getOpcode(), division.getOperand(0), divisor);
}

/// Each lane keeps its own bit, and all of them leave the vector unit in one move of 64 bits.
Value* expand_mask_bits(IRBuilderBase& builder, const BitCastInst& cast) {
  const unsigned lanes = cast.getType()->isIntegerTy() ? cast.getType()->getIntegerBitWidth() : 0;
  if (!cast.getSrcTy()->isIntOrIntVectorTy(1) || (lanes != 4 && lanes != 8 && lanes != 16)) return nullptr;
  const unsigned run = std::min(lanes, 8U), lane_bits = 64 / run;
  SmallVector<Constant*> weights;
  for (unsigned lane = 0; lane < lanes; ++lane) weights.push_back(builder.getIntN(lane_bits, 1 << lane % run));
  Constant* all = ConstantVector::get(weights);
  Value* words = builder.CreateBitCast(builder.CreateAnd(builder.CreateSExt(cast.getOperand(0), all->getType()), all),
                                       FixedVectorType::get(builder.getInt32Ty(), 2 * lanes / run));
  Value* bits = builder.getInt32(0);
  for (uint64_t part = 0; part < lanes / run; ++part) {
    Value* low = builder.CreateExtractElement(words, 2 * part);
    Value* word = builder.CreateOr(low, builder.CreateExtractElement(words, 2 * part + 1));
    for (unsigned shift = 16; shift >= lane_bits; shift /= 2)
      word = builder.CreateOr(word, builder.CreateLShr(word, shift));
    bits = builder.CreateOr(builder.CreateShl(builder.CreateAnd(word, 0xff), run * part), bits);
  }
  return builder.CreateTrunc(bits, cast.getType());
}

template <class Kind, class Expand>
bool expand_each(Function& function, Expand expand) {
  bool changed = false;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!isa<Kind>(instruction)) continue;
    IRBuilder<> builder(&instruction);
    if (Value* replacement = expand(builder, cast<Kind>(instruction))) {
      instruction.replaceAllUsesWith(replacement);
      instruction.eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

}  // namespace

bool expand_missing_instructions(Function& function, const Target& target) {
  bool changed = false;
  // Division comes first, since it rounds and converts.
  if (!target.has_integer_division)
    changed |= expand_each<BinaryOperator>(function, [](IRBuilderBase& builder, const BinaryOperator& each) {
      return each.isIntDivRem() ? expand_division(builder, each) : nullptr;
    });
  if (!target.has_rounding) changed |= expand_each<IntrinsicInst>(function, expand_rounding);
  if (!target.has_long_conversions) changed |= expand_each<CastInst>(function, expand_conversion);
  if (!target.has_mask_bits) changed |= expand_each<BitCastInst>(function, expand_mask_bits);
  return changed;
}

}  // namespace heddle::compiler
