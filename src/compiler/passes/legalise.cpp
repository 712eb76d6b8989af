#include "compiler/passes/legalise.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

AttributeList without_assumptions(AttributeList attributes, unsigned parameters, LLVMContext& context) {
  AttributeMask mask;
  for (const auto kind :
       {Attribute::NoAlias, Attribute::NoUndef, Attribute::NonNull, Attribute::Dereferenceable, Attribute::NoFPClass})
    mask.addAttribute(kind);
  for (unsigned i = 0; i < parameters; ++i) attributes = attributes.removeParamAttributes(context, i, mask);
  return attributes.removeRetAttributes(context, mask);
}

}  // namespace

void guard_division(Instruction& division) {
  if (!division.isIntDivRem() || isSafeToSpeculativelyExecute(&division)) return;
  IRBuilder<> builder(&division);
  Type* type = division.getType();
  Value* divisor = builder.CreateFreeze(division.getOperand(1));
  Value* bad = builder.CreateIsNull(divisor);
  const bool is_signed = division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  if (is_signed) {
    // Testing only the divisor keeps a uniform one uniform: -1 becomes 1, and the quotient is negated.
    Value* minus_one = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type));
    bad = builder.CreateOr(bad, minus_one);
    if (division.getOpcode() == Instruction::SDiv) {
      Value* dividend = division.getOperand(0);
      division.setOperand(0, builder.CreateSelect(minus_one, builder.CreateNeg(dividend), dividend));
    }
  }
  division.setOperand(1, builder.CreateSelect(bad, ConstantInt::get(type, 1), divisor));
}

void guard_division(Function& function) {
  for (Instruction& instruction : instructions(function)) guard_division(instruction);
}

void drop_unsafe_assumptions(Function& function, const Target& target) {
  LLVMContext& context = function.getContext();
  function.setAttributes(without_assumptions(function.getAttributes(), function.arg_size(), context));
  if (function.isDeclaration()) return;
  if (!target.needs_aligned_access)
    for (Argument& parameter : function.args())
      if (!parameter.hasByValAttr()) parameter.removeAttr(Attribute::Alignment);
  function.addFnAttr(Attribute::NullPointerIsValid);
  function.removeFnAttr(Attribute::MustProgress);
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (auto* call = dyn_cast<CallInst>(&instruction)) {
      call->setAttributes(without_assumptions(call->getAttributes(), call->arg_size(), context));
    } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
      auto* frozen = new FreezeInst(&instruction, "", std::next(instruction.getIterator()));
      frozen->setDebugLoc(instruction.getDebugLoc());
      instruction.replaceUsesWithIf(frozen, [&](const Use& use) { return use.getUser() != frozen; });
    }
  }
}

void fix_contraction(Function& function, const Target& target) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::fmuladd) continue;
    IRBuilder<> builder(call);

    Value *a = call->getArgOperand(0), *b = call->getArgOperand(1), *c = call->getArgOperand(2);
    const bool fuse = target.has_fma && !call->getType()->getScalarType()->isHalfTy();
    call->replaceAllUsesWith(fuse ? builder.CreateFMA(a, b, c) : builder.CreateFAdd(builder.CreateFMul(a, b), c));
    call->eraseFromParent();
  }
}

}  // namespace heddle::compiler
