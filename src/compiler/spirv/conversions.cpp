// Conversions between types of numbers.
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

enum class Overflow : uint8_t { Wraps, Saturates };

Value* convert(Translator& t, const Instruction& in, Sign from, Sign to, Overflow overflow = Overflow::Wraps) {
  Value* x = t.value(in[0]);
  Type* type = t.type(in.type);
  const auto rounding = t.binary().decoration(in.result, spv::DecorationFPRoundingMode);
  const bool saturates =
      overflow == Overflow::Saturates ||
      (type->isIntOrIntVectorTy() && t.binary().decoration(in.result, spv::DecorationSaturatedConversion));
  if (saturates || rounding)
    return t.builtin("convert_" + type_name(type, to) + (saturates ? "_sat" : "") +
                         (rounding ? rounding_suffix((*rounding)[0]) : ""),
                     type, {t.operand(x, from)});
  return t.CreateCast(llvm::CastInst::getCastOpcode(x, from == Sign::Signed, type, to == Sign::Signed), x, type);
}

Value* reinterpret(Translator& t, const Instruction& in) {
  Value* x = t.value(in[0]);
  Type* type = t.type(in.type);
  if (x->getType()->isPointerTy() && type->isPointerTy()) return t.CreateAddrSpaceCast(x, type);
  if (x->getType()->isPointerTy()) x = t.CreatePtrToInt(x, t.size_type());
  Type* bits = type->isPointerTy() ? t.size_type() : type;
  if (!llvm::CastInst::isBitCastable(x->getType(), bits)) return t.invalid("OpBitcast changes a value's size", type);
  return type->isPointerTy() ? t.CreateIntToPtr(t.CreateBitCast(x, bits), type) : t.CreateBitCast(x, type);
}

/// The bits of a float, rounded to nearest even at bit `dropped`. What lies below that bit is arbitrary.
Value* round_bits(Translator& t, Value* x, unsigned dropped) {
  constexpr uint32_t kQuiet = 1 << 22;
  Value* bits = t.CreateBitCast(x, x->getType()->getWithNewType(t.getInt32Ty()));
  Value* under_half = llvm::ConstantInt::get(bits->getType(), (1U << (dropped - 1)) - 1);
  Value* rounded = t.CreateAdd(t.CreateAdd(bits, under_half), t.CreateAnd(t.CreateLShr(bits, dropped), 1));
  return t.CreateSelect(t.CreateFCmpUNO(x, x), t.CreateOr(bits, kQuiet), rounded);
}

/// bfloat16 and TensorFloat-32 are floats with 16 and 13 bits fewer.
Value* convert_short_float(Translator& t, const Instruction& in) {
  constexpr unsigned kBfloatDropped = 16, kTensorDropped = 13;
  Value* x = t.value(in[0]);
  Type* type = t.type(in.type);
  if (!(in.opcode == kOpConvertBF16ToF ? type : x->getType())->getScalarType()->isFloatTy())
    return t.invalid(name_of("Op", in.opcode) + " needs 32-bit floats", type);
  if (in.opcode == kOpConvertFToBF16)
    return t.CreateZExtOrTrunc(t.CreateLShr(round_bits(t, x, kBfloatDropped), kBfloatDropped), type);
  if (in.opcode == kOpRoundFToTF32)
    return t.CreateBitCast(t.CreateAnd(round_bits(t, x, kTensorDropped), ~0U << kTensorDropped), type);
  return t.CreateBitCast(t.CreateShl(t.CreateZExtOrTrunc(x, type->getWithNewType(t.getInt32Ty())), kBfloatDropped),
                         type);
}

}  // namespace

Value* translate_conversion(Translator& t, const Instruction& in) {
  switch (uint32_t{in.opcode}) {
  case spv::OpConvertFToU:
  case spv::OpConvertUToF:
  case spv::OpUConvert: return convert(t, in, Sign::Unsigned, Sign::Unsigned);
  case spv::OpConvertFToS:
  case spv::OpConvertSToF:
  case spv::OpSConvert:
  case spv::OpFConvert: return convert(t, in, Sign::Signed, Sign::Signed);
  case spv::OpSatConvertSToU: return convert(t, in, Sign::Signed, Sign::Unsigned, Overflow::Saturates);
  case spv::OpSatConvertUToS: return convert(t, in, Sign::Unsigned, Sign::Signed, Overflow::Saturates);
  case spv::OpBitcast: return reinterpret(t, in);
  case kOpConvertFToBF16:
  case kOpConvertBF16ToF:
  case kOpRoundFToTF32: return convert_short_float(t, in);
  default: return nullptr;
  }
}

}  // namespace heddle::compiler::spirv
