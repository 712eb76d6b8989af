// Variables, loads, stores and what can be done with pointers.
#include "compiler/base/primitives.h"
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

struct Access {
  llvm::Align alignment;
  bool is_volatile;
};

/// `operands` starts with a Memory Operands mask, or is empty.
Access access_of(Translator& t, Id pointer, Words operands) {
  const uint32_t mask = operands.empty() ? 0 : operands[0];
  Type* type = t.pointee(pointer);
  llvm::Align alignment;
  if (mask & spv::MemoryAccessAlignedMask && operands.size() > 1)
    alignment = checked_alignment(operands[1]).valueOrOne();
  else if (type->isSized() && !t.unaligned.contains(pointer))
    alignment = t.module().getDataLayout().getABITypeAlign(type);
  return {alignment, (mask & spv::MemoryAccessVolatileMask) || t.is_volatile(pointer)};
}

Value* size_of(Translator& t, Type* type) {
  if (!type->isSized()) return t.reject("a pointer's target has no size", t.getInt64Ty());
  return t.getInt64(t.module().getDataLayout().getTypeAllocSize(type));
}

Value* copy(Translator& t, const Instruction& in, Value* bytes, Words operands) {
  constexpr uint32_t kWithOperand = uint32_t{spv::MemoryAccessAlignedMask} | spv::MemoryAccessMakePointerAvailableMask |
                                    spv::MemoryAccessMakePointerVisibleMask | spv::MemoryAccessAliasScopeINTELMaskMask |
                                    spv::MemoryAccessNoAliasINTELMaskMask;
  const size_t first_length = operands.empty() ? 1 : 1 + std::popcount(operands[0] & kWithOperand);
  const Access to = access_of(t, in[0], operands);
  const Access from =
      access_of(t, in[1], operands.size() > first_length ? operands.drop_front(first_length) : operands);
  return t.CreateMemCpy(t.value(in[0]), to.alignment, t.value(in[1]), from.alignment, bytes,
                        to.is_volatile || from.is_volatile);
}

Value* access_chain(Translator& t, const Instruction& in) {
  const bool has_element = in.opcode == spv::OpPtrAccessChain || in.opcode == spv::OpInBoundsPtrAccessChain;
  const bool in_bounds = in.opcode == spv::OpInBoundsAccessChain || in.opcode == spv::OpInBoundsPtrAccessChain;
  Id part = t.binary().type_of(in[0])[1];
  Type* const outer = t.type(part)->isVoidTy() ? t.getInt8Ty() : t.type(part);
  if (!outer->isSized()) return t.invalid("a pointer's target has no size", t.type(in.type));
  llvm::SmallVector<Value*> indices{has_element ? t.value(in[1]) : t.getInt32(0)};
  for (const Id index : in.from(has_element ? 2 : 1)) {
    const Instruction& whole = t.binary().definition(part);
    if (whole.opcode == spv::OpTypeStruct) {
      const auto member = static_cast<uint32_t>(t.number(index));
      if (member >= whole.operands.size()) return t.invalid("an access chain has a bad index", t.type(in.type));
      if (t.binary().decoration(part, spv::DecorationCPacked)) t.unaligned.insert(in.result);
      if (t.binary().is_volatile_member(part, member)) t.volatiles.insert(in.result);
      indices.push_back(t.getInt32(member));
      part = whole[member];
    } else if (llvm::is_contained({spv::OpTypeArray, spv::OpTypeRuntimeArray, spv::OpTypeVector}, whole.opcode)) {
      if (whole.opcode != spv::OpTypeVector || whole[1] > 1) indices.push_back(t.value(index));
      part = whole[0];
    } else {
      return t.invalid("an access chain has too many indices", t.type(in.type));
    }
  }
  return t.CreateGEP(outer, t.value(in[0]), indices, "",
                     in_bounds ? llvm::GEPNoWrapFlags::inBounds() : llvm::GEPNoWrapFlags::none());
}

Value* variable(Translator& t, const Instruction& in, uint64_t count = 1) {
  const llvm::Align alignment = alignment_of(t, in.result);
  if (!t.problem().empty()) return t.reject("", t.type(in.type));
  Type* type = t.pointee(in.result);
  llvm::AllocaInst* slot = t.temporary(count == 1 ? type : llvm::ArrayType::get(type, count));
  slot->setAlignment(alignment);
  slot->setName(t.binary().name(in.result));
  if (in.opcode == spv::OpVariable && in[1]) t.CreateStore(t.value(in[1]), slot);
  return slot;
}

Value* variable_length_array(Translator& t, const Instruction& in) {
  const auto* count = dyn_cast<llvm::ConstantInt>(t.value(in[0]));
  if (count && count->getValue().isIntN(24)) return variable(t, in, count->getZExtValue());
  return t.reject("OpVariableLengthArrayINTEL is supported only with a small constant length", t.type(in.type));
}

Value* checked_cast(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  const unsigned space = type->getPointerAddressSpace();
  return t.call(space == kGlobal  ? "__to_global"
                : space == kLocal ? "__to_local"
                                  : "__to_private",
                type, t.value(in[0]));
}

}  // namespace

Value* translate_memory(Translator& t, const Instruction& in) {
  const auto address = [&](size_t index) { return t.CreatePtrToInt(t.value(in[index]), t.getInt64Ty()); };
  switch (in.opcode) {
  case spv::OpVariable: return variable(t, in);
  case spv::OpVariableLengthArrayINTEL: return variable_length_array(t, in);
  case spv::OpSaveMemoryINTEL: return llvm::Constant::getNullValue(t.type(in.type));
  case spv::OpLoad: {
    const Access access = access_of(t, in[0], in.from(1));
    return t.CreateAlignedLoad(t.type(in.type), t.value(in[0]), access.alignment, access.is_volatile);
  }
  case spv::OpStore: {
    const Access access = access_of(t, in[0], in.from(2));
    return t.CreateAlignedStore(t.value(in[1]), t.value(in[0]), access.alignment, access.is_volatile);
  }
  case spv::OpCopyMemory: return copy(t, in, size_of(t, t.pointee(in[0])), in.from(2));
  case spv::OpCopyMemorySized: return copy(t, in, t.CreateZExtOrTrunc(t.value(in[2]), t.getInt64Ty()), in.from(3));
  case spv::OpAccessChain:
  case spv::OpInBoundsAccessChain:
  case spv::OpPtrAccessChain:
  case spv::OpInBoundsPtrAccessChain: return access_chain(t, in);
  case spv::OpPtrEqual: return t.CreateICmpEQ(t.value(in[0]), t.value(in[1]));
  case spv::OpPtrNotEqual: return t.CreateICmpNE(t.value(in[0]), t.value(in[1]));
  case spv::OpPtrDiff: {
    Value* bytes = t.CreateSub(address(0), address(1));
    return t.CreateSExtOrTrunc(t.CreateSDiv(bytes, size_of(t, t.pointee(in[0]))), t.type(in.type));
  }
  case spv::OpSizeOf: return t.CreateZExtOrTrunc(size_of(t, t.pointee(in[0])), t.type(in.type));
  case spv::OpConvertPtrToU: return t.CreatePtrToInt(t.value(in[0]), t.type(in.type));
  case spv::OpConvertUToPtr: return t.CreateIntToPtr(t.value(in[0]), t.type(in.type));
  case spv::OpPtrCastToCrossWorkgroupINTEL:
  case spv::OpCrossWorkgroupCastToPtrINTEL:
  case spv::OpPtrCastToGeneric:
  case spv::OpGenericCastToPtr: return t.CreateAddrSpaceCast(t.value(in[0]), t.type(in.type));
  case spv::OpGenericCastToPtrExplicit: return checked_cast(t, in);
  case spv::OpGenericPtrMemSemantics:  // The fence flags are these semantics' bits, eight places lower.
    return t.CreateShl(t.builtin("get_fence", t.getInt32Ty(), {{t.value(in[0]), "PU3AS4v"}}), 8);
  default: return nullptr;
  }
}

}  // namespace heddle::compiler::spirv
