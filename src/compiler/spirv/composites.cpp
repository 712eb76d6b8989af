// Making structs, arrays and vectors, and taking them apart. A scalar may stand for a vector of one component.
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

// A larger value belongs in memory: LLVM's time grows with the square of its parts.
constexpr uint64_t kMostCopiedParts = 1 << 16;

Value* mismatch(Translator& t, const Instruction& in) {
  return t.invalid("the parts of " + name_of("Op", in.opcode) + " do not match its type", t.type(in.type));
}

/// Null if there is no such part.
Type* type_at(Type* type, Words indices) {
  for (const uint32_t index : indices) type = type ? part_type(type, index) : nullptr;
  return type;
}

Value* extract(Translator& t, Value* whole, Words indices) {
  for (const uint32_t index : indices)
    whole = whole->getType()->isAggregateType() ? t.CreateExtractValue(whole, index) : t.lane(whole, index);
  return whole;
}

Value* insert(Translator& t, Value* whole, Value* part, Words indices) {
  if (indices.empty() || whole->getType() == part->getType()) return part;
  if (whole->getType()->isVectorTy()) return t.CreateInsertElement(whole, part, indices[0]);
  if (indices.size() > 1) part = insert(t, t.CreateExtractValue(whole, indices[0]), part, indices.drop_front());
  return t.CreateInsertValue(whole, part, indices[0]);
}

/// Empty unless each lane is an `element`.
llvm::SmallVector<Value*> all_lanes(Translator& t, Words vectors, const Type* element) {
  llvm::SmallVector<Value*> lanes;
  for (const Id id : vectors) {
    Value* vector = t.value(id);
    if (vector->getType()->getScalarType() != element) return {};
    for (unsigned i = 0; i < lanes_of(vector->getType()); i++) lanes.push_back(t.lane(vector, i));
  }
  return lanes;
}

Value* construct(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  if (!type->isAggregateType()) {
    const llvm::SmallVector<Value*> lanes = all_lanes(t, in.operands, type->getScalarType());
    return lanes.size() == lanes_of(type) ? t.by_lane(type, [&](unsigned i) { return lanes[i]; }) : mismatch(t, in);
  }
  if (in.operands.size() != part_count(type)) return mismatch(t, in);
  Value* whole = llvm::UndefValue::get(type);
  for (const auto [index, part] : llvm::enumerate(in.operands)) {
    if (t.value(part)->getType() != part_type(type, index)) return mismatch(t, in);
    whole = t.CreateInsertValue(whole, t.value(part), index);
  }
  return whole;
}

Value* shuffle(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  const llvm::SmallVector<Value*> lanes = all_lanes(t, in.operands.take_front(2), type->getScalarType());
  if (lanes.empty() || in.from(2).size() != lanes_of(type)) return mismatch(t, in);
  return t.by_lane(type, [&](unsigned i) -> Value* {
    return in[2 + i] < lanes.size() ? lanes[in[2 + i]] : llvm::UndefValue::get(type->getScalarType());
  });
}

/// The two types have the same shape, but one may be packed.
Value* copy_logical(Translator& t, Value* from, Type* type) {
  if (from->getType() == type) return from;
  const uint64_t count = part_count(type);
  if (!type->isAggregateType() || !from->getType()->isAggregateType() || part_count(from->getType()) != count ||
      count > kMostCopiedParts)
    return t.reject("OpCopyLogical's types differ in shape, or are too large", type);
  Value* whole = llvm::UndefValue::get(type);
  for (unsigned i = 0; i < count && t.problem().empty(); i++)
    whole = t.CreateInsertValue(whole, copy_logical(t, t.CreateExtractValue(from, i), part_type(type, i)), i);
  return whole;
}

}  // namespace

Value* translate_composite(Translator& t, const Instruction& in) {
  const auto x = [&] { return t.value(in[0]); };
  const auto y = [&] { return t.value(in[1]); };
  switch (in.opcode) {
  case spv::OpCopyObject: return x();
  case spv::OpCopyLogical: return copy_logical(t, x(), t.type(in.type));
  case spv::OpCompositeConstruct: return construct(t, in);
  case spv::OpCompositeExtract:
    return type_at(x()->getType(), in.from(1)) ? extract(t, x(), in.from(1)) : mismatch(t, in);
  case spv::OpCompositeInsert:
    return type_at(y()->getType(), in.from(2)) == x()->getType() ? insert(t, y(), x(), in.from(2)) : mismatch(t, in);
  case spv::OpVectorExtractDynamic: return x()->getType()->isVectorTy() ? t.CreateExtractElement(x(), y()) : x();
  case spv::OpVectorInsertDynamic:
    if (y()->getType() != x()->getType()->getScalarType()) return mismatch(t, in);
    return x()->getType()->isVectorTy() ? t.CreateInsertElement(x(), y(), t.value(in[2])) : y();
  case spv::OpVectorShuffle: return shuffle(t, in);
  default: return nullptr;
  }
}

}  // namespace heddle::compiler::spirv
