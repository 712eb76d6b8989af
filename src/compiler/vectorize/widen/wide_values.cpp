#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/vectorize/widen/shape_test.h"
#include "compiler/vectorize/widen/widener.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// The members of an aggregate or a vector. Empty for a scalar.
SmallVector<Type*> members_of(Type* type) {
  if (auto* vector = dyn_cast<FixedVectorType>(type))
    return SmallVector<Type*>(vector->getNumElements(), vector->getElementType());
  if (type->isArrayTy()) return SmallVector<Type*>(type->getArrayNumElements(), type->getArrayElementType());
  return SmallVector<Type*>(type->subtypes());
}

bool is_scalar(const Type* type) { return !type->isAggregateType() && !type->isVectorTy(); }

Value* member(IRBuilderBase& builder, Value* whole, unsigned index) {
  return whole->getType()->isVectorTy() ? builder.CreateExtractElement(whole, index)
                                        : builder.CreateExtractValue(whole, index);
}

/// Builds a value of `type` from what `make` gives for each of its members.
Value* assemble(IRBuilderBase& builder, Type* type, function_ref<Value*(unsigned, Type*)> make) {
  Value* result = PoisonValue::get(type);
  for (const auto [index, part] : enumerate(members_of(type)))
    result = type->isVectorTy() ? builder.CreateInsertElement(result, make(index, part), index)
                                : builder.CreateInsertValue(result, make(index, part), index);
  return result;
}

}  // namespace

Type* wide_type(Type* type, unsigned lanes) {
  if (lanes == 1) return type;
  if (is_scalar(type)) return FixedVectorType::get(type, lanes);
  SmallVector<Type*> members = members_of(type);
  for (Type*& each : members) each = wide_type(each, lanes);
  return StructType::get(type->getContext(), members);
}

Value* WideValues::scalar(Value* value, unsigned row) const {
  if (!isa<Instruction, Argument>(value)) return value;
  const Values& rows = scalars_.find(value)->second;
  return rows[row % rows.size()];
}

Value* WideValues::vector(Value* value, unsigned part) {
  if (const auto found = vectors_.find(value); found != vectors_.end())
    return found->second[part % found->second.size()];
  if (const auto found = packs_.find(value); found != packs_.end()) {
    const unsigned length = cast<FixedVectorType>(value->getType())->getNumElements();
    return builder.CreateShuffleVector(found->second[part / block.pack % found->second.size()],
                                       createSequentialMask(part % block.pack * length, length, 0));
  }
  const int64_t stride = shapes[value].stride;
  const unsigned column = part % block.columns;
  Value* first = scalar(value, part / block.columns);
  Value*& all = splats_[{builder.GetInsertBlock(), first}];
  if (!all) all = splat(first);
  if (stride == 0) return all;
  const auto start = static_cast<int64_t>(static_cast<uint64_t>(stride) * column * block.lanes);
  if (first->getType()->isPointerTy())
    return builder.CreatePtrAdd(first, sequence(builder.getInt64Ty(), start, stride));
  return builder.CreateAdd(all, sequence(first->getType(), start, stride));
}

Value* WideValues::packed(Value* value, unsigned part) {
  if (const auto found = packs_.find(value); found != packs_.end())
    return found->second[part / block.pack % found->second.size()];
  Values parts;
  for (unsigned i = 0; i < block.pack; ++i) parts.push_back(vector(value, part + i));
  return concatenateVectors(builder, parts);
}

Value* WideValues::lane(Value* value, unsigned part, unsigned index) {
  if (const Shape shape = shapes[value]; shape.is_exact())
    return advance(
        scalar(value, part / block.columns),
        static_cast<int64_t>(static_cast<uint64_t>(shape.stride) * (part % block.columns * block.lanes + index)));
  // An address is mostly a uniform base and one narrow index.
  auto* instruction = cast<Instruction>(value);
  const auto is_varying = [&](const Value* operand) { return !shapes[operand].is_exact(); };
  if (isa<GetElementPtrInst, ZExtInst, SExtInst>(instruction) && count_if(instruction->operands(), is_varying) <= 1) {
    Values operands;
    for (Value* operand : instruction->operands()) operands.push_back(lane(operand, part, index));
    return first_lane(builder, *instruction, operands);
  }
  return extract(vector(value, part), value->getType(), index);
}

Value* WideValues::splat(Value* scalar) {
  if (block.lanes == 1) return scalar;
  if (is_scalar(scalar->getType())) return builder.CreateVectorSplat(block.lanes, scalar);
  return assemble(builder, wide_type(scalar->getType(), block.lanes),
                  [&](unsigned i, Type*) { return splat(member(builder, scalar, i)); });
}

Value* WideValues::advance(Value* scalar, int64_t by) {
  if (by == 0) return scalar;
  if (scalar->getType()->isPointerTy()) return builder.CreatePtrAdd(scalar, builder.getInt64(by));
  return builder.CreateAdd(scalar, builder.CreateTrunc(builder.getInt64(by), scalar->getType()));
}

Constant* WideValues::sequence(Type* type, int64_t first, int64_t step) const {
  SmallVector<Constant*> lanes;
  for (uint64_t i = 0; i < block.lanes; ++i)
    lanes.push_back(ConstantInt::get(type, APInt(64, first + i * step).trunc(type->getIntegerBitWidth())));
  return block.lanes == 1 ? lanes.front() : ConstantVector::get(lanes);
}

Value* WideValues::extract(Value* wide, Type* type, unsigned index) {
  if (is_scalar(type)) return builder.CreateExtractElement(wide, index);
  return assemble(builder, type,
                  [&](unsigned i, Type* part) { return extract(builder.CreateExtractValue(wide, i), part, index); });
}

Value* WideValues::insert(Value* wide, Value* scalar, unsigned index) {
  if (is_scalar(scalar->getType())) return builder.CreateInsertElement(wide, scalar, index);
  return assemble(builder, wide->getType(), [&](unsigned i, Type*) {
    return insert(builder.CreateExtractValue(wide, i), member(builder, scalar, i), index);
  });
}

Value* WideValues::blend(Value* condition, Value* yes, Value* no) {
  if (block.lanes == 1 || yes->getType()->isVectorTy()) return builder.CreateSelect(condition, yes, no);
  return assemble(builder, yes->getType(), [&](unsigned i, Type*) {
    return blend(condition, builder.CreateExtractValue(yes, i), builder.CreateExtractValue(no, i));
  });
}

Value* WideValues::any(const Mask& mask) {
  if (mask.empty()) return builder.getTrue();
  return builder.CreateIsNotNull(builder.CreateBitCast(builder.CreateOr(mask), builder.getIntNTy(block.lanes)));
}

Value* WideValues::bits(const Mask& mask) {
  if (mask.empty()) return builder.getInt64(maskTrailingOnes<uint64_t>(block.width()));
  Values parts;
  for (const auto [column, part] : enumerate(mask)) {
    Value* packed =
        builder.CreateZExt(builder.CreateBitCast(part, builder.getIntNTy(block.lanes)), builder.getInt64Ty());
    parts.push_back(builder.CreateShl(packed, column * block.lanes));
  }
  return builder.CreateOr(parts);
}

AllocaInst* WideValues::variable(Type* type) {
  return new AllocaInst(type, 0, "", builder.GetInsertBlock()->getParent()->getEntryBlock().begin());
}

BasicBlock* WideValues::new_block() {
  return BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

Values WideValues::choose(Value* condition, function_ref<Values()> yes, function_ref<Values()> no, Odds odds) {
  BasicBlock *first = new_block(), *second = new_block(), *after = new_block();
  builder.CreateCondBr(condition, first, second,
                       odds == Odds::Likely ? MDBuilder(builder.getContext()).createBranchWeights(50, 1) : nullptr);
  const auto emit = [&](BasicBlock*& arm, function_ref<Values()> body) {
    builder.SetInsertPoint(arm);
    Values results = body();
    arm = builder.CreateBr(after)->getParent();
    return results;
  };
  Values results = emit(first, yes);
  const Values others = emit(second, no);
  builder.SetInsertPoint(after);
  for (auto [result, other] : zip(results, others)) {
    PHINode* phi = builder.CreatePHI(result->getType(), 2);
    phi->addIncoming(result, first);
    phi->addIncoming(other, second);
    result = phi;
  }
  return results;
}

}  // namespace heddle::compiler
