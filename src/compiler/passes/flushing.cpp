#include "compiler/passes/flushing.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::compiler {
using namespace llvm;
using namespace llvm::PatternMatch;
namespace {

bool is_arithmetic(const Value* value) {
  return isa<BinaryOperator>(value) && value->getType()->getScalarType()->isFloatTy();
}

/// A constant that is sure to change the other operand.
bool is_no_identity(Value* operand) {
  const APFloat* value = nullptr;
  return match(operand, m_APFloat(value)) && value->isNormal() && !abs(*value).isExactlyValue(1);
}

bool back_end_may_fold(User& arithmetic) {
  return all_of(arithmetic.operand_values(), IsaPred<Constant>) ||
         any_of(arithmetic.operand_values(),
                [](Value* operand) { return isa<Constant>(operand) && !is_no_identity(operand); });
}

}  // namespace

void mark_flushes(Function& function) {
  const auto flushes_too = [](const User* user) {
    return is_arithmetic(user) || isa<FCmpInst, FPToSIInst, FPToUIInst>(user);
  };
  for (Instruction& result : make_early_inc_range(instructions(function))) {
    if (!is_arithmetic(&result) || any_of(result.operand_values(), is_no_identity) ||
        all_of(result.users(), flushes_too))
      continue;
    IRBuilder<> builder(result.getNextNode());
    builder.SetCurrentDebugLocation(result.getDebugLoc());
    Value* marked = builder.CreateUnaryIntrinsic(Intrinsic::canonicalize, &result);
    result.replaceUsesWithIf(marked,
                             [&](const Use& use) { return use.getUser() != marked && !flushes_too(use.getUser()); });
  }
}

void restore_flushes(Function& function) {
  for (Instruction& mark : make_early_inc_range(instructions(function))) {
    Value* value = nullptr;
    if (!match(&mark, m_FCanonicalize(m_Value(value))) || !value->getType()->getScalarType()->isFloatTy()) continue;
    if (!is_arithmetic(value) || back_end_may_fold(*cast<User>(value))) {
      IRBuilder<> builder(&mark);
      Value* one = builder.CreateArithmeticFence(ConstantFP::get(builder.getFloatTy(), 1), builder.getFloatTy());
      if (const auto* vector = dyn_cast<VectorType>(value->getType()))
        one = builder.CreateVectorSplat(vector->getElementCount(), one);
      value = builder.CreateFMul(value, one);
    }
    mark.replaceAllUsesWith(value);
    mark.eraseFromParent();
  }
}

}  // namespace heddle::compiler
