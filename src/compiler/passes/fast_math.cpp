#include "compiler/passes/fast_math.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/passes/counters.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

using namespace PatternMatch;

bool has_licence(const Instruction& instruction) {
  return isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any();
}

/// Multiplies by the reciprocal where one division then serves several, or a whole loop.
void share_reciprocals(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  MapVector<Value*, SmallVector<Instruction*, 4>> divisions;
  for (Instruction& each : instructions(function))
    if (each.getOpcode() == Instruction::FDiv && each.hasAllowReciprocal() &&
        each.getType()->getScalarType()->isFloatTy() && !match(each.getOperand(0), m_FPOne()))
      divisions[each.getOperand(1)].push_back(&each);
  for (const auto& [divisor, sharing] : divisions)
    for (Instruction* division : sharing) {
      const Loop* loop = loops.getLoopFor(division->getParent());
      if (sharing.size() == 1 && !(loop && loop->isLoopInvariant(division->getOperand(1)))) continue;
      IRBuilder<> builder(division);
      builder.setFastMathFlags(division->getFastMathFlags());
      Value* reciprocal = builder.CreateFDiv(ConstantFP::get(division->getType(), 1), division->getOperand(1));
      division->replaceAllUsesWith(builder.CreateFMul(division->getOperand(0), reciprocal));
    }
  for (const auto& [divisor, sharing] : divisions)
    for (Instruction* division : sharing)
      if (division->use_empty()) division->eraseFromParent();
}

/// A sum of a product as one `fma`, or null.
Value* contracted(IRBuilderBase& builder, Instruction& sum) {
  const bool subtracts = sum.getOpcode() == Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract() ||
      sum.getType()->getScalarType()->isHalfTy())
    return nullptr;
  for (const unsigned side : {1, 0}) {
    Value *a = nullptr, *b = nullptr, *other = sum.getOperand(1 - side);
    if (!match(sum.getOperand(side), m_OneUse(m_FMul(m_Value(a), m_Value(b)))) ||
        !cast<Instruction>(sum.getOperand(side))->hasAllowContract())
      continue;
    if (subtracts) (side == 1 ? a : other) = builder.CreateFNeg(side == 1 ? a : other);
    return builder.CreateFMA(a, b, other);
  }
  return nullptr;
}

/// With no NaN to pass over, a minimum or a maximum is one instruction.
Value* as_comparison(IRBuilderBase& builder, Instruction& call) {
  Value *a = nullptr, *b = nullptr;
  if (!call.hasNoNaNs()) return nullptr;
  if (match(&call, m_Intrinsic<Intrinsic::minnum>(m_Value(a), m_Value(b))))
    return builder.CreateSelect(builder.CreateFCmpOLT(a, b), a, b);
  if (match(&call, m_Intrinsic<Intrinsic::maxnum>(m_Value(a), m_Value(b))))
    return builder.CreateSelect(builder.CreateFCmpOGT(a, b), a, b);
  return nullptr;
}

}  // namespace

void settle_fast_math(Function& function, const Target& target, Optimiser& optimiser) {
  if (any_of(instructions(function), has_licence)) {
    optimiser.run(function, "sroa<modify-cfg>");
    narrow_counters(function);
    optimiser.run(function, "early-cse,instcombine<no-verify-fixpoint>");
    if (!target.approximations) share_reciprocals(function);
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      IRBuilder<> builder(&instruction);
      if (!has_licence(instruction)) continue;
      Value* replacement = target.has_fma ? contracted(builder, instruction) : nullptr;
      if (!replacement && !target.has_min_max_number) replacement = as_comparison(builder, instruction);
      if (replacement) instruction.replaceAllUsesWith(replacement);
    }
    optimiser.run(function, "dce");
    for (Instruction& instruction : instructions(function))
      if (isa<FPMathOperator>(instruction)) {
        // An approximate instruction is the same one in every variant.
        FastMathFlags kept;
        kept.setApproxFunc(target.approximations && instruction.hasApproxFunc());
        instruction.copyFastMathFlags(kept);
      }
  }
  for (const StringRef name :
       {"unsafe-fp-math", "no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math", "less-precise-fpmad"})
    function.removeFnAttr(name);
}

}  // namespace heddle::compiler
