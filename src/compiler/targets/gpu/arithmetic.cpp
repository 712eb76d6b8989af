#include "compiler/targets/gpu/arithmetic.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace heddle::compiler::gpu {
using namespace llvm;
using namespace PatternMatch;

void relax_divisions(Module& module) {
  for (Function& function : module) {
    for (Instruction& division : make_early_inc_range(instructions(function))) {
      if (division.getOpcode() != Instruction::FDiv || !division.getType()->getScalarType()->isFloatTy()) continue;
      const APFloat* divisor = nullptr;
      if (cast<FPMathOperator>(division).getFPAccuracy() < 2.5F) continue;
      if (match(division.getOperand(1), m_APFloat(divisor)) && divisor->getExactInverse(nullptr)) continue;
      IRBuilder<> builder(&division);
      const auto divide = [&](Value* x, Value* y) { return builder.CreateIntrinsic(Intrinsic::nvvm_div_full, {x, y}); };
      Value *x = division.getOperand(0), *y = division.getOperand(1), *result = x;
      if (const auto* vector = dyn_cast<FixedVectorType>(division.getType())) {
        for (unsigned i = 0; i < vector->getNumElements(); ++i)
          result = builder.CreateInsertElement(
              result, divide(builder.CreateExtractElement(x, i), builder.CreateExtractElement(y, i)), i);
      } else {
        result = divide(x, y);
      }
      division.replaceAllUsesWith(result);
      division.eraseFromParent();
    }
  }
}

void allow_contraction(Module& module) {
  for (Function& function : module) {
    if (!function.getFnAttribute("less-precise-fpmad").getValueAsBool()) continue;
    for (Instruction& instruction : instructions(function))
      if (is_contained({Instruction::FMul, Instruction::FAdd, Instruction::FSub}, instruction.getOpcode()))
        instruction.setHasAllowContract(true);
  }
}

void share_clamps(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* clamp = dyn_cast<MinMaxIntrinsic>(&instruction);
    Value* base = nullptr;
    const APInt *shift = nullptr, *bound = nullptr;
    if (!clamp || !match(clamp->getRHS(), m_APInt(bound))) continue;
    if (clamp->isSigned() ? !match(clamp->getLHS(), m_NSWAddLike(m_Value(base), m_APInt(shift)))
                          : !match(clamp->getLHS(), m_NUWAddLike(m_Value(base), m_APInt(shift))))
      continue;
    bool overflows = false;
    const APInt moved = clamp->isSigned() ? bound->ssub_ov(*shift, overflows) : bound->usub_ov(*shift, overflows);
    if (overflows) continue;
    IRBuilder<> builder(clamp);
    Type* type = clamp->getType();
    Value* inner = builder.CreateBinaryIntrinsic(clamp->getIntrinsicID(), base, ConstantInt::get(type, moved));
    clamp->replaceAllUsesWith(
        builder.CreateAdd(inner, ConstantInt::get(type, *shift), "", !clamp->isSigned(), clamp->isSigned()));
    clamp->eraseFromParent();
  }
}

void narrow_conversions(Function& function) {
  const DataLayout& layout = function.getDataLayout();
  for (Instruction& conversion : make_early_inc_range(instructions(function))) {
    if (!isa<UIToFPInst, SIToFPInst>(conversion)) continue;
    Value* integer = conversion.getOperand(0);
    if (auto* truncation = dyn_cast<TruncInst>(integer)) truncation->dropPoisonGeneratingFlags();
    if (!integer->getType()->isIntOrIntVectorTy(64)) continue;
    const bool is_unsigned = computeKnownBits(integer, layout).countMaxActiveBits() <= 32;
    if (!is_unsigned && !(isa<SIToFPInst>(conversion) && ComputeMaxSignificantBits(integer, layout) <= 32)) continue;
    IRBuilder<> builder(&conversion);
    Value* narrow = builder.CreateTrunc(integer, integer->getType()->getWithNewBitWidth(32));
    conversion.replaceAllUsesWith(
        builder.CreateCast(is_unsigned ? Instruction::UIToFP : Instruction::SIToFP, narrow, conversion.getType()));
    conversion.eraseFromParent();
  }
}

}  // namespace heddle::compiler::gpu
