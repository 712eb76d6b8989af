// Arithmetic and comparisons.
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

/// NotNaN and NotInf are left out: they would make poison of a value that SPIR-V only leaves undefined.
Value* with_fast_math(Translator& t, const Instruction& in, Value* result) {
  const auto mode = t.binary().decoration(in.result, spv::DecorationFPFastMathMode);
  auto* instruction = dyn_cast<Operation>(result);
  if (!mode || !instruction || !isa<llvm::FPMathOperator>(instruction)) return result;
  const auto allows = [&](uint32_t mask) { return ((*mode)[0] & (mask | spv::FPFastMathModeFastMask)) != 0; };
  instruction->setHasNoSignedZeros(allows(spv::FPFastMathModeNSZMask));
  instruction->setHasAllowReciprocal(allows(spv::FPFastMathModeAllowRecipMask));
  instruction->setHasAllowContract(allows(spv::FPFastMathModeAllowContractFastINTELMask));
  instruction->setHasAllowReassoc(allows(spv::FPFastMathModeAllowReassocINTELMask));
  return result;
}

Value* binary(Translator& t, const Instruction& in, Operation::BinaryOps operation, Value* x, Value* y) {
  Type* type = x->getType();
  if (y->getType() != type && !Operation::isShift(operation))
    return t.invalid("the operands of %" + llvm::Twine(in.result) + " differ in type", type);
  // A long shift gives an undefined value in SPIR-V, but poison in LLVM.
  if (const unsigned bits = type->getScalarSizeInBits(); Operation::isShift(operation)) {
    y = t.CreateZExtOrTrunc(y, type);
    y = llvm::isPowerOf2_32(bits) ? t.CreateAnd(y, bits - 1) : t.CreateURem(y, llvm::ConstantInt::get(type, bits));
  }
  const auto rounding = t.binary().decoration(in.result, spv::DecorationFPRoundingMode);
  if (rounding && (*rounding)[0] != spv::FPRoundingModeRTE)
    return t.reject("FPRoundingMode is not supported on " + name_of("Op", in.opcode), type);
  Value* result = t.CreateBinOp(operation, x, y);
  auto* instruction = dyn_cast<Operation>(result);
  if (!instruction) return result;
  if (isa<llvm::OverflowingBinaryOperator>(instruction)) {
    instruction->setHasNoSignedWrap(t.binary().decoration(in.result, spv::DecorationNoSignedWrap).has_value());
    instruction->setHasNoUnsignedWrap(t.binary().decoration(in.result, spv::DecorationNoUnsignedWrap).has_value());
  }
  if (operation == Operation::FDiv && type->getScalarType()->isFloatTy())  // The environment allows 2.5 ULP.
    instruction->setMetadata(llvm::LLVMContext::MD_fpmath, llvm::MDBuilder(t.getContext()).createFPMath(2.5F));
  return with_fast_math(t, in, result);
}

/// A constant may initialise a variable, so it must fold.
Value* real_remainder(Translator& t, Value* x, Value* y) {
  if (isa<Constant>(x) && isa<Constant>(y)) return t.CreateFRem(x, y);
  return t.builtin("fmod", x->getType(), {t.operand(x), t.operand(y)});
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
  return t.CreateSelect(differs, t.CreateSelect(is_zero, t.CreateFNeg(remainder), t.CreateFAdd(remainder, divisor)),
                        remainder);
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
  return reduce(t, t.CreateIsNeg(x), operation);
}

Value* bit_field(Translator& t, const Instruction& in, const char* name, Sign sign) {
  llvm::SmallVector<Operand> arguments;
  for (const Id id : in.operands.take_front(in.opcode == spv::OpBitFieldInsert ? 2 : 1))
    arguments.push_back(t.operand(id, sign));
  for (const Id id : in.operands.slice(arguments.size(), 2))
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
  if (!input->isVectorTy() && !input->isIntegerTy(32))
    return t.invalid("a dot product's operands are not vectors", result);
  Value* sum = reduce(t, t.CreateMul(widened(in[0], first_signed), widened(in[1], second_signed)), Operation::Add);
  if (!accumulates) return sum;
  return t.CreateBinaryIntrinsic(first_signed ? llvm::Intrinsic::sadd_sat : llvm::Intrinsic::uadd_sat, sum,
                                 t.value(in[2]));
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
  switch (uint32_t{in.opcode}) {
  case spv::OpSNegate: return binary(t, in, Operation::Sub, Constant::getNullValue(x()->getType()), x());
  case spv::OpFNegate: return t.CreateFNeg(x());
  case spv::OpNot:
  case spv::OpLogicalNot: return t.CreateNot(x());
  case spv::OpSMod: return modulo(t, binary(t, in, Operation::SRem, x(), y()), y());
  case spv::OpFRem: return real_remainder(t, x(), y());
  case spv::OpFMod: return modulo(t, real_remainder(t, x(), y()), y());
  case kOpFma: return t.builtin("fma", x()->getType(), {t.operand(in[0]), t.operand(in[1]), t.operand(in[2])});
  case kOpArithmeticFence: return t.CreateArithmeticFence(x(), x()->getType());
  case spv::OpVectorTimesScalar:
    return binary(t, in, Operation::FMul, x(),
                  t.by_lane(x()->getType()->getWithNewType(y()->getType()->getScalarType()),
                            [&](unsigned) { return t.lane(y(), 0); }));
  case spv::OpDot: return reduce(t, t.CreateFMul(x(), y()), Operation::FAdd);
  case spv::OpIAddCarry: {
    Value* sum = t.CreateAdd(x(), y());
    return pair(t, in, sum, t.CreateZExt(t.CreateICmpULT(sum, x()), sum->getType()));
  }
  case spv::OpISubBorrow:
    return pair(t, in, t.CreateSub(x(), y()), t.CreateZExt(t.CreateICmpULT(x(), y()), x()->getType()));
  case spv::OpUMulExtended: return pair(t, in, t.CreateMul(x(), y()), both("mul_hi", x()->getType(), Sign::Unsigned));
  case spv::OpSMulExtended: return pair(t, in, t.CreateMul(x(), y()), both("mul_hi", x()->getType()));
  case spv::OpSelect:
    if (llvm::SelectInst::areInvalidOperands(x(), y(), t.value(in[2])))
      return t.invalid("OpSelect's condition has the wrong number of components", y()->getType());
    return t.CreateSelect(x(), y(), t.value(in[2]));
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

}  // namespace heddle::compiler::spirv
