#include "compiler/targets/nvptx/invariant_divisors.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

/// Null if there is no loop round the division that leaves its divisor alone.
BasicBlock* place_for_reciprocal(const Instruction& division, const LoopInfo& loops) {
  BasicBlock* place = nullptr;
  for (const Loop* loop = loops.getLoopFor(division.getParent());
       loop && loop->isLoopInvariant(division.getOperand(1)) && loop->getLoopPreheader(); loop = loop->getParentLoop())
    place = loop->getLoopPreheader();
  return place;
}

void rewrite(Instruction& division, BasicBlock& before) {
  const unsigned opcode = division.getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  const bool is_remainder = opcode == Instruction::URem || opcode == Instruction::SRem;
  IRBuilder<> b(before.getTerminator());
  const auto magnitude = [&](Value* value) {
    return is_signed ? b.CreateBinaryIntrinsic(Intrinsic::abs, value, b.getFalse()) : value;
  };
  // The loop may never divide, and the divisor can then be anything.
  Value* divisor = magnitude(b.CreateFreeze(division.getOperand(1)));
  Value* reciprocal = b.CreateUDiv(b.getInt64(~0ULL), b.CreateBinaryIntrinsic(Intrinsic::umax, divisor, b.getInt64(1)));

  b.SetInsertPoint(&division);
  Value* dividend = magnitude(division.getOperand(0));
  Value* guess = b.CreateIntrinsic(Intrinsic::nvvm_mulhi_ull, {dividend, reciprocal});
  Value* rest = b.CreateSub(dividend, b.CreateMul(guess, divisor));
  Value* is_short = b.CreateICmpUGE(rest, divisor);
  Value* result = is_remainder ? b.CreateSelect(is_short, b.CreateSub(rest, divisor), rest)
                               : b.CreateAdd(guess, b.CreateZExt(is_short, b.getInt64Ty()));
  if (is_signed) {
    Value* sign = is_remainder ? division.getOperand(0) : b.CreateXor(division.getOperand(0), division.getOperand(1));
    result = b.CreateSelect(b.CreateIsNeg(sign), b.CreateNeg(result), result);
  }
  division.replaceAllUsesWith(result);
  division.eraseFromParent();
}

}  // namespace

void multiply_by_reciprocals(Function& function, Optimiser& optimiser) {
  SmallVector<Instruction*> divisions;
  for (Instruction& each : instructions(function))
    if (each.isIntDivRem() && each.getType()->isIntegerTy(64) && !isa<Constant>(each.getOperand(1)))
      divisions.push_back(&each);
  if (divisions.empty()) return;
  const LoopInfo& loops = optimiser.fresh_analyses().getResult<LoopAnalysis>(function);
  bool changed = false;
  for (Instruction* division : divisions)
    if (BasicBlock* before = place_for_reciprocal(*division, loops)) {
      rewrite(*division, *before);
      changed = true;
    }
  // Divisions by one value share its reciprocal.
  if (changed) optimiser.run(function, "early-cse");
}

}  // namespace heddle::compiler::nvptx
