// Widens arithmetic, calls, atomics and sub-group exchanges.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/base/primitives.h"
#include "compiler/vectorize/widen/shape_test.h"
#include "compiler/vectorize/widen/widener.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

bool is_scalar(const Value* value) { return !value->getType()->isAggregateType() && !value->getType()->isVectorTy(); }

void emit_scalars(WideValues& values, Instruction& instruction) {
  const bool all_uniform =
      all_of(instruction.operands(), [&](const Value* operand) { return values.shapes[operand].is_uniform(); });
  for (unsigned row = 0; row < values.rows_of(&instruction); ++row) {
    Values operands;
    for (Value* operand : instruction.operands()) operands.push_back(values.scalar(operand, row));
    if (!all_uniform) {
      values.add_scalar(&instruction, first_lane(values.builder, instruction, operands));
      continue;
    }
    Instruction* copy = instruction.clone();
    for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
    values.add_scalar(&instruction, values.builder.Insert(copy));
  }
}

bool has_vector_form(const IntrinsicInst& call, const ShapeAnalysis& shapes) {
  if (!isTriviallyVectorizable(call.getIntrinsicID()) && !isa<WithOverflowInst>(call)) return false;
  return all_of(call.args(), [&](const Use& use) {
    return !isVectorIntrinsicWithScalarOpAtArg(call.getIntrinsicID(), use.getOperandNo(), nullptr) ||
           shapes[use].is_uniform();
  });
}

bool emit_vectors(WideValues& values, Instruction& instruction, const Mask& mask) {
  for (unsigned part = 0; part < values.parts_of(&instruction); ++part) {
    Value* result = widen_part(values, instruction, part, mask);
    if (!result) return false;
    // Poison stays within its lane, so the scalar's flags hold for the vector.
    auto* made = dyn_cast<Instruction>(result);
    if (made && made->getOpcode() == instruction.getOpcode() && made->use_empty() && !isa<GetElementPtrInst>(made))
      made->copyIRFlags(&instruction);
    values.add_vector(&instruction, result);
  }
  return true;
}

void emit_ballot(WideValues& values, Instruction& call, const Mask& mask) {
  IRBuilderBase& builder = values.builder;
  Mask votes;
  for (unsigned column = 0; column < values.block.columns; ++column) {
    Value* vote = builder.CreateIsNotNull(values.vector(call.getOperand(0), column));
    votes.push_back(mask.empty() ? vote : builder.CreateLogicalAnd(mask[column], vote));
  }
  values.add_scalar(&call, builder.CreateTrunc(values.bits(votes), call.getType()));
}

void emit_shuffle(WideValues& values, Instruction& call) {
  IRBuilderBase& builder = values.builder;
  const Block& block = values.block;
  Value *value = call.getOperand(0), *source = call.getOperand(1);
  if (values.shapes[value].is_uniform()) return values.add_scalar(&call, values.scalar(value, 0));
  Values parts;
  for (unsigned column = 0; column < block.columns; ++column) parts.push_back(values.vector(value, column));
  Value* all = builder.CreateFreeze(parts.size() == 1 ? parts[0] : concatenateVectors(builder, parts));
  const auto pick = [&](Value* lane) {
    return builder.CreateExtractElement(all, builder.CreateAnd(builder.CreateFreeze(lane), block.width() - 1));
  };
  if (values.shapes[source].is_uniform()) return values.add_scalar(&call, pick(values.scalar(source, 0)));
  for (unsigned column = 0; column < block.columns; ++column) {
    if (block.lanes < 8) {  // Permuting from each of many narrow registers would cost more.
      Value* picked = PoisonValue::get(parts[0]->getType());
      for (unsigned lane = 0; lane < block.lanes; ++lane)
        picked = builder.CreateInsertElement(picked, pick(values.lane(source, column, lane)), lane);
      values.add_vector(&call, picked);
      continue;
    }
    // The back end makes one permute instruction of this pattern, if it stays within a register.
    Value* lanes = builder.CreateFreeze(values.vector(source, column));
    Value *within = builder.CreateAnd(lanes, block.lanes - 1), *result = nullptr;
    for (const auto [index, part] : enumerate(parts)) {
      Value *from = builder.CreateFreeze(part), *moved = PoisonValue::get(part->getType());
      for (unsigned lane = 0; lane < block.lanes; ++lane)
        moved = builder.CreateInsertElement(
            moved, builder.CreateExtractElement(from, builder.CreateExtractElement(within, lane)), lane);
      Value* is_here = builder.CreateICmpEQ(builder.CreateAnd(lanes, block.width() - block.lanes),
                                            ConstantInt::get(lanes->getType(), index * block.lanes));
      result = result ? builder.CreateSelect(is_here, moved, result) : moved;
    }
    values.add_vector(&call, result);
  }
}

RecurKind reduction_for(AtomicRMWInst::BinOp operation) {
  switch (operation) {
  case AtomicRMWInst::Add:
  case AtomicRMWInst::Sub: return RecurKind::Add;
  case AtomicRMWInst::And: return RecurKind::And;
  case AtomicRMWInst::Or: return RecurKind::Or;
  case AtomicRMWInst::Xor: return RecurKind::Xor;
  case AtomicRMWInst::Max: return RecurKind::SMax;
  case AtomicRMWInst::Min: return RecurKind::SMin;
  case AtomicRMWInst::UMax: return RecurKind::UMax;
  case AtomicRMWInst::UMin: return RecurKind::UMin;
  default: return RecurKind::None;
  }
}

/// When all lanes update one place, one atomic for each vector does it.
bool combine_atomic(WideValues& values, AtomicRMWInst& update, const Mask& mask) {
  IRBuilderBase& builder = values.builder;
  const Block& block = values.block;
  const RecurKind kind = reduction_for(update.getOperation());
  const bool counts = update.getOperation() == AtomicRMWInst::Add && values.shapes[update.getValOperand()].is_uniform();
  if (kind == RecurKind::None || !values.shapes[update.getPointerOperand()].is_uniform() ||
      !(update.use_empty() || counts))
    return false;
  Type* type = update.getType();
  for (unsigned part = 0; part < values.parts_of(&update); ++part) {
    Value* operand = values.vector(update.getValOperand(), part);
    Value* given = mask.empty()
                       ? operand
                       : builder.CreateSelect(mask[part], operand, values.splat(getRecurrenceIdentity(kind, type, {})));
    Instruction* whole = update.clone();
    whole->setOperand(0, values.scalar(update.getPointerOperand(), part / block.columns));
    whole->setOperand(1, createSimpleReduction(builder, given, kind));
    builder.Insert(whole);
    if (update.use_empty()) continue;
    Value* earlier = values.sequence(type, 0, 1);
    if (!mask.empty()) {
      Type* bits = builder.getIntNTy(std::max(block.lanes, type->getIntegerBitWidth()));
      Value* on =
          values.splat(builder.CreateZExt(builder.CreateBitCast(mask[part], builder.getIntNTy(block.lanes)), bits));
      Value* below =
          builder.CreateNot(builder.CreateShl(Constant::getAllOnesValue(on->getType()), values.sequence(bits, 0, 1)));
      earlier = builder.CreateTrunc(builder.CreateUnaryIntrinsic(Intrinsic::ctpop, builder.CreateAnd(on, below)),
                                    earlier->getType());
    }
    values.add_vector(&update, builder.CreateAdd(values.splat(whole), builder.CreateMul(earlier, operand)));
  }
  return true;
}

}  // namespace

Value* addresses_as_integers(IRBuilderBase& builder, Value* addresses) {
  Value* integers =
      builder.CreatePtrToInt(addresses, builder.GetInsertBlock()->getDataLayout().getIntPtrType(addresses->getType()));
  return builder.CreateBinaryIntrinsic(Intrinsic::expect, integers, Constant::getNullValue(integers->getType()));
}

Value* widen_part(WideValues& values, Instruction& instruction, unsigned part, const Mask& mask) {
  IRBuilderBase& builder = values.builder;
  const auto wide = [&](unsigned index) { return values.vector(instruction.getOperand(index), part); };
  const auto narrow_if_uniform = [&](unsigned index) {
    Value* operand = instruction.getOperand(index);
    return values.shapes[operand].is_uniform() ? values.scalar(operand, part / values.block.columns) : wide(index);
  };
  if (isa<SelectInst>(instruction) && is_scalar(instruction.getOperand(0)))
    return values.blend(narrow_if_uniform(0), wide(1), wide(2));
  if (auto* extract = dyn_cast<ExtractValueInst>(&instruction))
    return builder.CreateExtractValue(wide(0), extract->getIndices());
  if (auto* insert = dyn_cast<InsertValueInst>(&instruction))
    return builder.CreateInsertValue(wide(0), wide(1), insert->getIndices());
  if (!all_of(instruction.operands(), is_scalar) || instruction.getType()->isVectorTy()) return nullptr;

  if (auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
    if (!binary->isIntDivRem()) return builder.CreateBinOp(binary->getOpcode(), wide(0), wide(1));
    return widen_division(values, binary->getOpcode(), wide(0), wide(1), mask.empty() ? nullptr : mask[part]);
  }
  const auto number = [&](unsigned operand) {
    return instruction.getOperand(operand)->getType()->isPointerTy() ? addresses_as_integers(builder, wide(operand))
                                                                     : wide(operand);
  };
  if (auto* compare = dyn_cast<CmpInst>(&instruction))
    return builder.CreateCmp(compare->getPredicate(), number(0), number(1));
  if (isa<PtrToIntInst>(instruction))
    return builder.CreateZExtOrTrunc(number(0), wide_type(instruction.getType(), values.block.lanes));
  if (isa<UnaryOperator>(instruction)) return builder.CreateFNeg(wide(0));
  if (isa<FreezeInst>(instruction)) return builder.CreateFreeze(wide(0));
  if (auto* cast = dyn_cast<CastInst>(&instruction))
    return builder.CreateCast(cast->getOpcode(), wide(0), wide_type(cast->getType(), values.block.lanes));
  Values operands;
  if (auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
    for (unsigned i = 1; i < address->getNumOperands(); ++i) operands.push_back(narrow_if_uniform(i));
    const bool has_vector = any_of(operands, [](const Value* index) { return index->getType()->isVectorTy(); });
    return builder.CreateGEP(address->getSourceElementType(), has_vector ? narrow_if_uniform(0) : wide(0), operands);
  }
  auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call || !has_vector_form(*call, values.shapes)) return nullptr;
  for (unsigned i = 0; i < call->arg_size(); ++i)
    operands.push_back(isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), i, nullptr) ? narrow_if_uniform(i)
                                                                                              : wide(i));
  return builder.CreateIntrinsic(wide_type(call->getType(), values.block.lanes), call->getIntrinsicID(), operands);
}

void widen_instruction(WideValues& values, Instruction& instruction, const Mask& mask) {
  if (const auto primitive = called_primitive(instruction)) {
    if (*primitive == Primitive::SubGroupBallot)
      emit_ballot(values, instruction, mask);
    else if (*primitive == Primitive::SubGroupShuffle)
      emit_shuffle(values, instruction);
    return;  // The lanes of a sub-group are in step, so its barrier is nothing.
  }
  const Shape shape = values.shapes[&instruction];
  if (shape.kind == Shape::Strided) emit_scalars(values, instruction);
  if (shape.is_exact()) return;
  if (values.block.lanes == 1) return interleave_instruction(values, instruction, mask);
  auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  if (update ? !combine_atomic(values, *update, mask) : !emit_vectors(values, instruction, mask))
    run_lane_by_lane(values, instruction, mask);
}

}  // namespace heddle::compiler
