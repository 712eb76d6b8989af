#include "compiler/passes/magnitudes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <cmath>

namespace heddle::compiler {
using namespace llvm;
using namespace PatternMatch;
namespace {

constexpr unsigned kDeepest = 8;
constexpr double kRounding = 1.001;
/// Nothing overflows below this.
constexpr double kLargestBound = 1e30;

double size_of(const APFloat& value) { return std::abs(value.convertToDouble()); }

/// As the operand of a math routine is on a target that flushes subnormals.
bool is_itself_or_zero(Value* value, Value*& source) {
  Value* zero = nullptr;
  return match(value, m_BitCast(m_Select(m_Value(), m_Value(zero), m_BitCast(m_Value(source))))) &&
         source->getType() == value->getType() && match(zero, m_CombineOr(m_Zero(), m_And(m_Value(), m_SignMask()))) &&
         !zero->getType()->isVectorTy();
}

/// The value is a NaN, or at most this far from zero.
double bound_of(Value* value, const DataLayout& layout, Intrinsic::ID divide, unsigned depth) {
  if (depth == kDeepest || !(value->getType()->isFloatTy() || value->getType()->isDoubleTy())) return INFINITY;
  const auto of = [&](Value* operand) { return bound_of(operand, layout, divide, depth + 1); };
  const auto* call = dyn_cast<IntrinsicInst>(value);
  Value *x = nullptr, *y = nullptr, *z = nullptr;
  const APFloat* constant = nullptr;
  double bound = INFINITY;
  if (match(value, m_APFloat(constant)))
    bound = size_of(*constant);
  else if (match(value, m_SIToFP(m_Value(x))))
    bound = std::exp2(ComputeMaxSignificantBits(x, layout) - 1);
  else if (match(value, m_UIToFP(m_Value(x))))
    bound = std::exp2(computeKnownBits(x, layout).countMaxActiveBits());
  else if (match(value, m_FAbs(m_Value(x))) || match(value, m_FNeg(m_Value(x))) || is_itself_or_zero(value, x))
    bound = of(x);
  else if (match(value, m_FAdd(m_Value(x), m_Value(y))) || match(value, m_FSub(m_Value(x), m_Value(y))))
    bound = of(x) + of(y);
  else if (match(value, m_FMul(m_Value(x), m_Value(y))))
    bound = of(x) * of(y);
  else if (match(value, m_Intrinsic<Intrinsic::fma>(m_Value(x), m_Value(y), m_Value(z))))
    bound = of(x) * of(y) + of(z);
  else if (match(value, m_FDiv(m_Value(x), m_APFloat(constant))) ||
           (call && call->getIntrinsicID() == divide && match(call->getArgOperand(0), m_Value(x)) &&
            match(call->getArgOperand(1), m_APFloat(constant))))
    bound = of(x) / size_of(*constant);
  // Subnormal results round by more than a share of their size.
  return bound < kLargestBound ? std::max(bound * kRounding, 1 / kLargestBound) : INFINITY;
}

}  // namespace

bool fold_tests_for_huge_values(Function& function, const Target& target) {
  const Intrinsic::ID divide = target.approximations ? target.approximations->divide : Intrinsic::not_intrinsic;
  bool changed = false;
  for (Instruction& test : instructions(function)) {
    Value* value = nullptr;
    const APFloat* limit = nullptr;
    if (!match(&test, m_SpecificFCmp(FCmpInst::FCMP_OGT, m_Value(value), m_APFloat(limit))) ||
        !(bound_of(value, function.getDataLayout(), divide, 0) < limit->convertToDouble()))
      continue;
    test.replaceAllUsesWith(ConstantInt::getFalse(test.getType()));
    changed = true;
  }
  return changed;
}

}  // namespace heddle::compiler
