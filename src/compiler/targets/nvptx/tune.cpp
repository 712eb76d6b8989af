#include "compiler/targets/nvptx/tune.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <bit>

namespace heddle::compiler::nvptx {
using namespace llvm;
using namespace PatternMatch;
namespace {

/// A sum with a constant that is not tiny is zero or a multiple of a normal number.
bool cannot_be_subnormal(Value* value) {
  const APFloat* addend = nullptr;
  return (match(value, m_c_FAdd(m_Value(), m_APFloat(addend))) ||
          match(value, m_Intrinsic<Intrinsic::fma>(m_Value(), m_Value(), m_APFloat(addend)))) &&
         addend->isNormal() && ilogb(*addend) > -60;
}

Value* lane_of(IRBuilder<>& builder, Value* value, unsigned lane) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, lane) : value;
}

/// One lane of `integers` plus `base`, whose low half is zero. For a byte of a word, that is one instruction.
Value* add_to_base(IRBuilder<>& builder, Value* integers, unsigned lane, bool is_signed, uint32_t base) {
  const auto insert_byte = [&](Value* word, uint64_t byte) {
    return builder.CreateIntrinsic(Intrinsic::nvvm_prmt,
                                   {word, builder.getInt32(base), builder.getInt32(0x7650 + byte)});
  };
  if (!is_signed && integers->getType() == FixedVectorType::get(builder.getInt8Ty(), 4))
    return insert_byte(builder.CreateBitCast(integers, builder.getInt32Ty()), lane);
  Value* words = nullptr;
  Constant* shifts = nullptr;
  if (match(integers, m_And(m_LShr(m_Value(words), m_ImmConstant(shifts)), m_SpecificInt(0xff))) &&
      words->getType()->isIntOrIntVectorTy(32)) {
    const auto* shift = dyn_cast<ConstantInt>(lane_of(builder, shifts, lane));
    if (shift && shift->getZExtValue() % 8 == 0)
      return insert_byte(lane_of(builder, words, lane), shift->getZExtValue() / 8 % 4);
  }
  Value* integer = builder.CreateIntCast(lane_of(builder, integers, lane), builder.getInt32Ty(), is_signed);
  return builder.CreateAdd(integer, builder.getInt32(base));
}

}  // namespace

void fuse_multiply_adds(Function& function) {
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<IntrinsicInst>(&instruction); call && call->getIntrinsicID() == Intrinsic::fmuladd)
      call->setCalledFunction(Intrinsic::getOrInsertDeclaration(function.getParent(), Intrinsic::fma, call->getType()));
}

void skip_subnormal_scaling(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::nvvm_rsqrt_approx_f || !cannot_be_subnormal(call->getOperand(0)))
      continue;
    call->setCalledFunction(
        Intrinsic::getOrInsertDeclaration(function.getParent(), Intrinsic::nvvm_rsqrt_approx_ftz_f));
  }
}

void keep_narrow_invariants_apart(Function& function) {
  const LoopInfo loops{DominatorTree(function)};
  for (Instruction& instruction : instructions(function)) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (!load || load->isAtomic() || !(load->getType()->isIntegerTy(8) || load->getType()->isIntegerTy(16))) continue;
    const User* value = load->hasOneUse() && isa<ZExtInst, SExtInst>(load->user_back()) ? load->user_back() : load;
    const auto is_deeper = [&](const User* user) {
      return !isa<PHINode>(user) &&
             loops.getLoopDepth(cast<Instruction>(user)->getParent()) > loops.getLoopDepth(load->getParent());
    };
    if (any_of(value->users(), is_deeper))
      load->setAlignment(std::min(load->getAlign(), Align(load->getType()->getIntegerBitWidth() / 8)));
  }
}

void convert_narrow_integers_by_sums(Function& function) {
  constexpr float kBase = 0x1.8p23F;
  for (Instruction& conversion : make_early_inc_range(instructions(function))) {
    if (!isa<UIToFPInst, SIToFPInst>(conversion) || !conversion.getType()->getScalarType()->isFloatTy()) continue;
    Value* integers = conversion.getOperand(0);
    const bool is_signed = isa<SIToFPInst>(conversion);
    const DataLayout& layout = function.getDataLayout();
    const unsigned bits = is_signed ? ComputeMaxSignificantBits(integers, layout)
                                    : computeKnownBits(integers, layout).countMaxActiveBits();
    if (bits == 1 || (bits != 8 && bits != 16 && integers->getType()->getScalarSizeInBits() > 16)) continue;
    IRBuilder<> builder(&conversion);
    const auto* vector = dyn_cast<FixedVectorType>(conversion.getType());
    Value* result = PoisonValue::get(conversion.getType());
    for (unsigned lane = 0; lane < (vector ? vector->getNumElements() : 1); ++lane) {
      Value* sum = add_to_base(builder, integers, lane, is_signed, std::bit_cast<uint32_t>(kBase));
      Value* real = builder.CreateFSub(builder.CreateBitCast(sum, builder.getFloatTy()),
                                       ConstantFP::get(builder.getFloatTy(), kBase));
      result = vector ? builder.CreateInsertElement(result, real, lane) : real;
    }
    conversion.replaceAllUsesWith(result);
    conversion.eraseFromParent();
  }
}

}  // namespace heddle::compiler::nvptx
