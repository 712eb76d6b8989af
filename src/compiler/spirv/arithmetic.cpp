// Arithmetic, comparisons, conversions and composites: the instructions that depend only on their operands.
#include <llvm/IR/MDBuilder.h>

#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
using llvm::CmpInst;
using llvm::Constant;
using Operation = llvm::Instruction;
namespace {

constexpr std::pair<spv::Op, Operation::BinaryOps> kBinary[] = {
    {spv::OpIAdd, Operation::Add},
    {spv::OpISub, Operation::Sub},
    {spv::OpIMul, Operation::Mul},
    {spv::OpUDiv, Operation::UDiv},
    {spv::OpSDiv, Operation::SDiv},
    {spv::OpUMod, Operation::URem},
    {spv::OpSRem, Operation::SRem},
    {spv::OpFAdd, Operation::FAdd},
    {spv::OpFSub, Operation::FSub},
    {spv::OpFMul, Operation::FMul},
    {spv::OpFDiv, Operation::FDiv},
    {spv::OpBitwiseAnd, Operation::And},
    {spv::OpBitwiseOr, Operation::Or},
    {spv::OpBitwiseXor, Operation::Xor},
    {spv::OpLogicalAnd, Operation::And},
    {spv::OpLogicalOr, Operation::Or},
    {spv::OpShiftLeftLogical, Operation::Shl},
    {spv::OpShiftRightLogical, Operation::LShr},
    {spv::OpShiftRightArithmetic, Operation::AShr},
};

constexpr std::pair<spv::Op, CmpInst::Predicate> kComparisons[] = {
    {spv::OpIEqual, CmpInst::ICMP_EQ},
    {spv::OpINotEqual, CmpInst::ICMP_NE},
    {spv::OpLogicalEqual, CmpInst::ICMP_EQ},
    {spv::OpLogicalNotEqual, CmpInst::ICMP_NE},
    {spv::OpUGreaterThan, CmpInst::ICMP_UGT},
    {spv::OpSGreaterThan, CmpInst::ICMP_SGT},
    {spv::OpUGreaterThanEqual, CmpInst::ICMP_UGE},
    {spv::OpSGreaterThanEqual, CmpInst::ICMP_SGE},
    {spv::OpULessThan, CmpInst::ICMP_ULT},
    {spv::OpSLessThan, CmpInst::ICMP_SLT},
    {spv::OpULessThanEqual, CmpInst::ICMP_ULE},
    {spv::OpSLessThanEqual, CmpInst::ICMP_SLE},
    {spv::OpFOrdEqual, CmpInst::FCMP_OEQ},
    {spv::OpFUnordEqual, CmpInst::FCMP_UEQ},
    {spv::OpFOrdNotEqual, CmpInst::FCMP_ONE},
    {spv::OpFUnordNotEqual, CmpInst::FCMP_UNE},
    {spv::OpFOrdLessThan, CmpInst::FCMP_OLT},
    {spv::OpFUnordLessThan, CmpInst::FCMP_ULT},
    {spv::OpFOrdGreaterThan, CmpInst::FCMP_OGT},
    {spv::OpFUnordGreaterThan, CmpInst::FCMP_UGT},
    {spv::OpFOrdLessThanEqual, CmpInst::FCMP_OLE},
    {spv::OpFUnordLessThanEqual, CmpInst::FCMP_ULE},
    {spv::OpFOrdGreaterThanEqual, CmpInst::FCMP_OGE},
    {spv::OpFUnordGreaterThanEqual, CmpInst::FCMP_UGE},
    {spv::OpLessOrGreater, CmpInst::FCMP_ONE},
    {spv::OpOrdered, CmpInst::FCMP_ORD},
    {spv::OpUnordered, CmpInst::FCMP_UNO},
};

Value* binary(Translator& t, const Instruction& in, Operation::BinaryOps operation, Value* x, Value* y) {
  Type* type = x->getType();
  // A long shift gives an undefined value in SPIR-V, but poison in LLVM.
  if (Operation::isShift(operation)) y = t.CreateAnd(t.CreateZExtOrTrunc(y, type), type->getScalarSizeInBits() - 1);
  if (y->getType() != type) return t.reject("the operands of %" + llvm::Twine(in.result) + " differ in type", type);
  Value* result = t.CreateBinOp(operation, x, y);
  auto* instruction = dyn_cast<Operation>(result);
  if (!instruction) return result;
  if (isa<llvm::OverflowingBinaryOperator>(instruction)) {
    instruction->setHasNoSignedWrap(t.binary().decoration(in.result, spv::DecorationNoSignedWrap).has_value());
    instruction->setHasNoUnsignedWrap(t.binary().decoration(in.result, spv::DecorationNoUnsignedWrap).has_value());
  }
  if (operation == Operation::FDiv && type->getScalarType()->isFloatTy())  // The environment allows 2.5 ULP.
    instruction->setMetadata(llvm::LLVMContext::MD_fpmath, llvm::MDBuilder(t.getContext()).createFPMath(2.5F));
  const auto mode = t.binary().decoration(in.result, spv::DecorationFPFastMathMode);
  if (mode && type->isFPOrFPVectorTy()) {
    instruction->setHasNoSignedZeros(mode->front() & spv::FPFastMathModeNSZMask);
    instruction->setHasAllowReciprocal(mode->front() & spv::FPFastMathModeAllowRecipMask);
    instruction->setHasAllowContract(mode->front() & spv::FPFastMathModeFastMask);
    instruction->setHasAllowReassoc(mode->front() & spv::FPFastMathModeFastMask);
  }
  return result;
}

Value* sign_bit(Translator& t, Value* x) {
  Type* type = x->getType();
  return t.CreateIsNeg(t.CreateBitCast(x, type->getWithNewType(t.getIntNTy(type->getScalarSizeInBits()))));
}

/// Gives a remainder the sign of its divisor.
Value* modulo(Translator& t, Value* remainder, Value* divisor) {
  Value* differs = t.CreateXor(sign_bit(t, remainder), sign_bit(t, divisor));
  if (remainder->getType()->isIntOrIntVectorTy())
    return t.CreateSelect(t.CreateAnd(differs, t.CreateIsNotNull(remainder)), t.CreateAdd(remainder, divisor),
                          remainder);
  Value* is_zero = t.CreateFCmpOEQ(remainder, Constant::getNullValue(remainder->getType()));
  return t.CreateSelect(is_zero, t.CreateCopySign(remainder, divisor),
                        t.CreateSelect(differs, t.CreateFAdd(remainder, divisor), remainder));
}

Value* pair(Translator& t, const Instruction& in, Value* first, Value* second) {
  return t.CreateInsertValue(t.CreateInsertValue(llvm::PoisonValue::get(t.type(in.type)), first, 0), second, 1);
}

Value* classify(Translator& t, const Instruction& in, const char* name) {
  Value* x = t.value(in[0]);
  return t.by_lane(t.type(in.type),
                   [&](unsigned i) { return t.builtin(name, t.getInt1Ty(), {t.operand(t.lane(x, i))}); });
}

Value* reduce(Translator& t, Value* vector, Operation::BinaryOps operation) {
  Value* result = t.lane(vector, 0);
  for (unsigned i = 1; i < lanes_of(vector->getType()); i++)
    result = t.CreateBinOp(operation, result, t.lane(vector, i));
  return result;
}

/// Clang passes the integers of OpenCL C's any() and all(), whose top bits count.
Value* any_or_all(Translator& t, Value* x, Operation::BinaryOps operation) {
  if (!x->getType()->isIntOrIntVectorTy()) return t.reject("OpAny and OpAll take booleans", t.getInt1Ty());
  return reduce(t, t.CreateIsNeg(x), operation);
}

Value* bit_field(Translator& t, const Instruction& in, const char* name, Sign sign) {
  llvm::SmallVector<Operand> arguments;
  for (const Id id : in.operands.drop_back(2)) arguments.push_back(t.operand(id, sign));
  for (const Id id : in.operands.take_back(2))
    arguments.push_back(t.operand(t.CreateZExtOrTrunc(t.value(id), t.getInt32Ty()), Sign::Unsigned));
  return t.builtin(name, t.type(in.type), arguments);
}

Value* integer_dot(Translator& t, const Instruction& in, bool first_signed, bool second_signed, bool accumulates) {
  Type* result = t.type(in.type);
  const auto widened = [&](Id id, bool is_signed) {
    Value* vector = t.value(id);
    if (vector->getType()->isIntegerTy(32))
      vector = t.CreateBitCast(vector, llvm::FixedVectorType::get(t.getInt8Ty(), 4));
    return t.CreateIntCast(vector, vector->getType()->getWithNewType(result), is_signed);
  };
  Type* input = t.value(in[0])->getType();
  if (!result->isIntegerTy() || input != t.value(in[1])->getType() || !input->isIntOrIntVectorTy() ||
      (!input->isVectorTy() && !input->isIntegerTy(32)) || (accumulates && t.value(in[2])->getType() != result))
    return t.reject("a dot product's operands have the wrong types", result);
  Value* sum = reduce(t, t.CreateMul(widened(in[0], first_signed), widened(in[1], second_signed)), Operation::Add);
  if (!accumulates) return sum;
  return t.CreateBinaryIntrinsic(first_signed ? llvm::Intrinsic::sadd_sat : llvm::Intrinsic::uadd_sat, sum,
                                 t.value(in[2]));
}

Value* convert(Translator& t, const Instruction& in, Sign from, Sign to, bool saturates = false) {
  Value* x = t.value(in[0]);
  Type* type = t.type(in.type);
  const auto rounding = t.binary().decoration(in.result, spv::DecorationFPRoundingMode);
  saturates |= type->isIntOrIntVectorTy() && t.binary().decoration(in.result, spv::DecorationSaturatedConversion);
  if (saturates || rounding)
    return t.builtin("convert_" + type_name(type, to) + (saturates ? "_sat" : "") +
                         (rounding ? rounding_suffix(rounding->front()) : ""),
                     type, {t.operand(x, from)});
  return t.CreateCast(llvm::CastInst::getCastOpcode(x, from == Sign::Signed, type, to == Sign::Signed), x, type);
}

Value* reinterpret(Translator& t, const Instruction& in) {
  Value* x = t.value(in[0]);
  Type* type = t.type(in.type);
  if (t.unaligned.contains(in[0])) t.unaligned.insert(in.result);
  if (x->getType()->isPointerTy() && type->isPointerTy()) return t.CreateAddrSpaceCast(x, type);
  if (x->getType()->isPointerTy()) x = t.CreatePtrToInt(x, t.getInt64Ty());
  Type* bits = type->isPointerTy() ? t.getInt64Ty() : type;
  if (!llvm::CastInst::isBitCastable(x->getType(), bits)) return t.reject("OpBitcast changes a value's size", type);
  return type->isPointerTy() ? t.CreateIntToPtr(t.CreateBitCast(x, bits), type) : t.CreateBitCast(x, type);
}

Value* extract(Translator& t, Value* whole, Words indices) {
  for (const uint32_t index : indices)
    whole = whole->getType()->isVectorTy() ? t.CreateExtractElement(whole, index) : t.CreateExtractValue(whole, index);
  return whole;
}

Value* insert(Translator& t, Value* whole, Value* part, Words indices) {
  if (indices.empty()) return part;
  if (whole->getType()->isVectorTy()) return t.CreateInsertElement(whole, part, indices[0]);
  if (indices.size() > 1) part = insert(t, t.CreateExtractValue(whole, indices[0]), part, indices.drop_front());
  return t.CreateInsertValue(whole, part, indices[0]);
}

/// The validator does not look inside an OpSpecConstantOp.
bool has_part(Type* type, Words indices) {
  for (const uint32_t index : indices)
    if (type && (!type->isStructTy() || index < type->getStructNumElements()))
      type = type->isArrayTy() && index >= type->getArrayNumElements()
                 ? nullptr
                 : llvm::GetElementPtrInst::getTypeAtIndex(type, index);
    else
      return false;
  return type != nullptr;
}

llvm::SmallVector<Value*> all_lanes(Translator& t, Words vectors) {
  llvm::SmallVector<Value*> lanes;
  for (const Id id : vectors)
    for (unsigned i = 0; i < lanes_of(t.value(id)->getType()); i++) lanes.push_back(t.lane(t.value(id), i));
  return lanes;
}

Value* construct(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  if (type->isVectorTy()) return t.by_lane(type, [lanes = all_lanes(t, in.operands)](unsigned i) { return lanes[i]; });
  Value* whole = llvm::UndefValue::get(type);
  for (const auto [index, part] : llvm::enumerate(in.operands))
    whole = t.CreateInsertValue(whole, t.value(part), index);
  return whole;
}

Value* shuffle(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  const llvm::SmallVector<Value*> lanes = all_lanes(t, in.operands.take_front(2));
  return t.by_lane(type, [&](unsigned i) -> Value* {
    return in[2 + i] < lanes.size() ? lanes[in[2 + i]] : llvm::UndefValue::get(type->getScalarType());
  });
}

/// The two types have the same shape, but one may be packed.
Value* copy_logical(Translator& t, Value* from, Type* type) {
  if (from->getType() == type) return from;
  Value* whole = llvm::UndefValue::get(type);
  for (unsigned i = 0; i < (type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements()); i++)
    whole = t.CreateInsertValue(
        whole, copy_logical(t, t.CreateExtractValue(from, i), llvm::GetElementPtrInst::getTypeAtIndex(type, i)), i);
  return whole;
}

}  // namespace

Value* translate_arithmetic(Translator& t, const Instruction& in) {
  const auto x = [&] { return t.value(in[0]); };
  const auto y = [&] { return t.value(in[1]); };
  const auto both = [&](const char* name, Type* result, Sign sign = Sign::Signed) {
    return t.builtin(name, result, {t.operand(in[0], sign), t.operand(in[1], sign)});
  };
  for (const auto& [opcode, operation] : kBinary)
    if (opcode == in.opcode) return binary(t, in, operation, x(), y());
  for (const auto& [opcode, predicate] : kComparisons)
    if (opcode == in.opcode) return t.CreateCmp(predicate, x(), y());
  switch (in.opcode) {
  case spv::OpSNegate: return binary(t, in, Operation::Sub, Constant::getNullValue(x()->getType()), x());
  case spv::OpFNegate: return t.CreateFNeg(x());
  case spv::OpNot:
  case spv::OpLogicalNot: return t.CreateNot(x());
  case spv::OpSMod: return modulo(t, binary(t, in, Operation::SRem, x(), y()), y());
  case spv::OpFRem: return both("fmod", x()->getType());
  case spv::OpFMod: return modulo(t, both("fmod", x()->getType()), y());
  case spv::OpVectorTimesScalar:
    return binary(t, in, Operation::FMul, x(), t.CreateVectorSplat(lanes_of(x()->getType()), y()));
  case spv::OpDot: return reduce(t, t.CreateFMul(x(), y()), Operation::FAdd);
  case spv::OpIAddCarry: {
    Value* sum = t.CreateAdd(x(), y());
    return pair(t, in, sum, t.CreateZExt(t.CreateICmpULT(sum, x()), sum->getType()));
  }
  case spv::OpISubBorrow:
    return pair(t, in, t.CreateSub(x(), y()), t.CreateZExt(t.CreateICmpULT(x(), y()), x()->getType()));
  case spv::OpUMulExtended: return pair(t, in, t.CreateMul(x(), y()), both("mul_hi", x()->getType(), Sign::Unsigned));
  case spv::OpSMulExtended: return pair(t, in, t.CreateMul(x(), y()), both("mul_hi", x()->getType()));
  case spv::OpSelect: return t.CreateSelect(x(), y(), t.value(in[2]));
  case spv::OpAny: return any_or_all(t, x(), Operation::Or);
  case spv::OpAll: return any_or_all(t, x(), Operation::And);
  case spv::OpIsNan: return classify(t, in, "isnan");
  case spv::OpIsInf: return classify(t, in, "isinf");
  case spv::OpIsFinite: return classify(t, in, "isfinite");
  case spv::OpIsNormal: return classify(t, in, "isnormal");
  case spv::OpSignBitSet: return sign_bit(t, x());
  case spv::OpBitCount:
    return t.CreateZExtOrTrunc(t.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, x()), t.type(in.type));
  case spv::OpBitReverse: return t.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, x());
  case spv::OpBitFieldInsert: return bit_field(t, in, "bitfield_insert", Sign::Unsigned);
  case spv::OpBitFieldSExtract: return bit_field(t, in, "bitfield_extract_signed", Sign::Signed);
  case spv::OpBitFieldUExtract: return bit_field(t, in, "bitfield_extract_unsigned", Sign::Unsigned);
  case spv::OpSDot: return integer_dot(t, in, true, true, false);
  case spv::OpUDot: return integer_dot(t, in, false, false, false);
  case spv::OpSUDot: return integer_dot(t, in, true, false, false);
  case spv::OpSDotAccSat: return integer_dot(t, in, true, true, true);
  case spv::OpUDotAccSat: return integer_dot(t, in, false, false, true);
  case spv::OpSUDotAccSat: return integer_dot(t, in, true, false, true);
  default: return nullptr;
  }
}

Value* translate_conversion(Translator& t, const Instruction& in) {
  switch (in.opcode) {
  case spv::OpConvertFToU:
  case spv::OpConvertUToF:
  case spv::OpUConvert: return convert(t, in, Sign::Unsigned, Sign::Unsigned);
  case spv::OpConvertFToS:
  case spv::OpConvertSToF:
  case spv::OpSConvert:
  case spv::OpFConvert: return convert(t, in, Sign::Signed, Sign::Signed);
  case spv::OpSatConvertSToU: return convert(t, in, Sign::Signed, Sign::Unsigned, true);
  case spv::OpSatConvertUToS: return convert(t, in, Sign::Unsigned, Sign::Signed, true);
  case spv::OpBitcast: return reinterpret(t, in);
  default: return nullptr;
  }
}

Value* translate_composite(Translator& t, const Instruction& in) {
  const auto missing = [&] { return t.reject("a composite has no such part", t.type(in.type)); };
  switch (in.opcode) {
  case spv::OpCopyObject: return t.value(in[0]);
  case spv::OpCopyLogical: return copy_logical(t, t.value(in[0]), t.type(in.type));
  case spv::OpCompositeConstruct: return construct(t, in);
  case spv::OpCompositeExtract:
    return has_part(t.value(in[0])->getType(), in.from(1)) ? extract(t, t.value(in[0]), in.from(1)) : missing();
  case spv::OpCompositeInsert:
    return has_part(t.value(in[1])->getType(), in.from(2)) ? insert(t, t.value(in[1]), t.value(in[0]), in.from(2))
                                                           : missing();
  case spv::OpVectorExtractDynamic: return t.CreateExtractElement(t.value(in[0]), t.value(in[1]));
  case spv::OpVectorInsertDynamic: return t.CreateInsertElement(t.value(in[0]), t.value(in[1]), t.value(in[2]));
  case spv::OpVectorShuffle: return shuffle(t, in);
  default: return nullptr;
  }
}

}  // namespace heddle::compiler::spirv
