#include "compiler/vectorize/widen/shape_test.h"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/vectorize/item/item_function.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

bool is_signed(const Instruction& instruction) {
  if (const auto* compare = dyn_cast<ICmpInst>(&instruction)) return !compare->isUnsigned();
  if (const auto* limit = dyn_cast<MinMaxIntrinsic>(&instruction)) return limit->isSigned();
  return isa<IntrinsicInst>(instruction) ||
         is_contained({Instruction::SDiv, Instruction::SRem, Instruction::AShr}, instruction.getOpcode());
}

}  // namespace

Value* first_lane(IRBuilderBase& builder, const Instruction& instruction, ArrayRef<Value*> operands) {
  if (const auto* sum = dyn_cast<PossiblyDisjointInst>(&instruction); sum && sum->isDisjoint())
    return builder.CreateAdd(operands[0], operands[1]);
  return clone_anywhere(builder, instruction, operands);
}

Value* ShapeTest::last_lane(Value* first, int64_t stride) {
  if (stride == 0) return first;
  const uint64_t span = static_cast<uint64_t>(stride) * (width_ - 1);
  if (first->getType()->isPointerTy()) return builder_.CreatePtrAdd(first, builder_.getInt64(span));
  return builder_.CreateAdd(first, builder_.CreateTrunc(builder_.getInt64(span), first->getType()));
}

ShapeTest::Ends ShapeTest::add(Value* value, bool may_wrap) {
  if (const auto known = ends_.find({value, may_wrap}); known != ends_.end()) return known->second;
  const Shape shape = shape_of_(value);
  if (Value* first = leaf_(value)) return ends_[{value, may_wrap}] = {first, last_lane(first, shape.stride)};

  const auto& instruction = cast<Instruction>(*value);
  SmallVector<Ends> operands;
  SmallVector<Value*> firsts, lasts;
  SmallVector<Shape> shapes;
  for (Value* operand : instruction.operands()) {
    operands.push_back(add(operand, may_wrap && isa<GetElementPtrInst>(instruction)));
    firsts.push_back(operands.back().first);
    lasts.push_back(operands.back().last);
    shapes.push_back(shape_of_(operand));
    shapes.back().wraps = false;
  }
  Ends ends{first_lane(builder_, instruction, firsts), nullptr};
  ends.last = last_lane(ends.first, shape.stride);
  if (const Shape sure = result_shape(instruction, shapes, width_);
      sure.stride != shape.stride || !(sure.is_exact() || (may_wrap && sure.wraps))) {
    require(builder_.CreateICmpEQ(first_lane(builder_, instruction, lasts), ends.last));
    check(instruction, ends, operands);
  }
  return ends_[{value, may_wrap}] = ends;
}

void ShapeTest::check(const Instruction& instruction, const Ends& result, ArrayRef<Ends> operands) {
  if (isa<SelectInst, CastInst, GetElementPtrInst>(instruction)) return;
  const unsigned moving = shape_of_(instruction.getOperand(0)).stride != 0 ? 0 : 1;
  const auto [first, last] = operands[moving];
  Value* other = operands[1 - moving].first;
  if (instruction.getOpcode() == Instruction::Xor)
    return require(builder_.CreateIsNull(builder_.CreateAnd(other, width_ - 1)));
  if (instruction.getOpcode() == Instruction::And) {
    // The result is linear only under a mask of low bits, and then the ends tell.
    if (!isa<Constant>(other))
      require(builder_.CreateIsNull(
          builder_.CreateAnd(other, builder_.CreateAdd(other, ConstantInt::get(other->getType(), 1)))));
    if (result.first != result.last) return;
  }
  const bool rising = shape_of_(instruction.getOperand(moving)).stride >= 0;
  require(builder_.CreateICmp(is_signed(instruction) ? ICmpInst::ICMP_SLE : ICmpInst::ICMP_ULE, rising ? first : last,
                              rising ? last : first));
  if (const auto* compare = dyn_cast<ICmpInst>(&instruction); compare && compare->isEquality())
    require(builder_.CreateICmpEQ(builder_.CreateICmpSLT(first, other), builder_.CreateICmpSLT(last, other)));
}

}  // namespace heddle::compiler
