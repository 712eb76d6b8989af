#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>

#include "compiler/base/ensure.h"
#include "compiler/targets/vulkan/expand.h"
#include "compiler/targets/vulkan/operations.h"

namespace heddle::compiler::vulkan {
using namespace llvm;
using builtins::Part;
namespace {

/// A `half` is computed as a `float` and rounded, which gives the exact result of every basic operation. A `double`
/// that the GPU lacks is computed in integers, since some of the library's routines for `float` use it.
class FloatExpander {
 public:
  FloatExpander(IRBuilderBase& builder, const protocol::VulkanTarget& gpu, library::BitcodeLibrary& library)
      : b_(builder), gpu_(gpu), library_(library) {}

  Value* expand(Instruction& instruction) {
    if (auto* call = dyn_cast<IntrinsicInst>(&instruction)) return intrinsic(*call);
    if (auto* call = dyn_cast<CallInst>(&instruction)) return rough(*call);
    if (auto* conversion = dyn_cast<CastInst>(&instruction)) return convert(*conversion);
    if (!isa<UnaryOperator, BinaryOperator, FCmpInst>(instruction)) return nullptr;
    Value* x = instruction.getOperand(0);
    Type* type = x->getType();
    if (!type->isFloatingPointTy()) return nullptr;
    if (isa<UnaryOperator>(instruction))
      return is_bits(type) ? real(b_.CreateXor(bits(x), sign_of(type)), type) : nullptr;
    Value* y = instruction.getOperand(1);
    if (const auto* test = dyn_cast<FCmpInst>(&instruction)) {
      if (type->isHalfTy()) return b_.CreateFCmp(test->getPredicate(), single(x), single(y));
      return is_soft(type)
                 ? b_.CreateIsNotNull(b_.CreateAnd(routine("soft_compare", {bits(x), bits(y)}), test->getPredicate()))
                 : nullptr;
    }
    return arithmetic(cast<BinaryOperator>(instruction).getOpcode(), x, y);
  }

 private:
  bool is_soft(const Type* type) const { return type->isDoubleTy() && !gpu_.has(protocol::kVulkanDouble); }
  bool is_bits(const Type* type) const { return type->isHalfTy() || is_soft(type); }
  bool divides_exactly(const Type* type) const {
    return gpu_.has(type->isFloatTy() ? protocol::kVulkanExactDivision : protocol::kVulkanExactDivision64);
  }
  bool has_exact_quotients(const Type* type) const {
    return divides_exactly(type) || (type->isFloatTy() && gpu_.has(protocol::kVulkanQuotients));
  }
  static StringRef suffix(const Type* type) { return type->isFloatTy() ? ".f32" : ".f64"; }
  static APInt sign_of(const Type* type) { return APInt::getSignMask(type->getScalarSizeInBits()); }
  Value* bits(Value* x) { return b_.CreateBitCast(x, b_.getIntNTy(x->getType()->getScalarSizeInBits())); }
  Value* real(Value* bits, Type* type) { return b_.CreateBitCast(bits, type); }
  Value* single(Value* x) { return b_.CreateFPExt(x, b_.getFloatTy()); }

  Value* routine(const Twine& name, ArrayRef<Value*> operands, Part part = Part::Vulkan) {
    Function* function = library_.find(part, name);
    ensure(function != nullptr, "the library has " + name);
    CallInst* call = b_.CreateCall(function, operands);
    call->setCallingConv(function->getCallingConv());
    return call;
  }

  Value* soft(const Twine& name, ArrayRef<Value*> operands) {
    SmallVector<Value*, 2> words;
    for (Value* operand : operands) words.push_back(bits(operand));
    return real(routine("soft_" + name, words), b_.getDoubleTy());
  }

  Value* extended(GLSLstd450 instruction, ArrayRef<Value*> operands) {
    return call_operation(b_, Operation::Extended, operands[0]->getType(), instruction, operands);
  }
  Value* rough_divide(Value* x, Value* y) {
    return call_operation(b_, Operation::Instruction, x->getType(), spv::OpFDiv, {x, y});
  }

  /// The calls that src/builtins/math/vulkan.cpp leaves to the driver.
  Value* rough(CallInst& call) {
    StringRef name = call.getCalledOperand()->getName();
    if (!name.consume_front("heddle.rough.")) return nullptr;
    name.consume_back(".f64");
    if (name == "divide") return rough_divide(call.getOperand(0), call.getOperand(1));
    return extended(StringSwitch<GLSLstd450>(name)
                        .Case("exp2", GLSLstd450Exp2)
                        .Case("log2", GLSLstd450Log2)
                        .Case("sin", GLSLstd450Sin)
                        .Case("cos", GLSLstd450Cos)
                        .Case("sqrt", GLSLstd450Sqrt)
                        .Default(GLSLstd450InverseSqrt),
                    call.getOperand(0));
  }

  Value* arithmetic(Instruction::BinaryOps opcode, Value* x, Value* y) {
    Type* type = x->getType();
    if (type->isHalfTy()) return b_.CreateFPTrunc(b_.CreateBinOp(opcode, single(x), single(y)), type);
    if (opcode == Instruction::FRem)
      return routine("fmod" + suffix(type), {x, y}, type->isFloatTy() ? Part::Vulkan : Part::Double);
    if (is_soft(type)) {
      if (opcode == Instruction::FSub) y = b_.CreateFNeg(y);
      return soft(opcode == Instruction::FMul ? "multiply" : opcode == Instruction::FDiv ? "divide" : "add", {x, y});
    }
    return opcode == Instruction::FDiv ? divide(x, y, "exact_divide" + suffix(type)) : nullptr;
  }

  /// A driver may not see that a power of two needs no division, or may not dare to leave it out.
  Value* divide(Value* x, Value* y, const Twine& refinement) {
    if (const auto* divisor = dyn_cast<ConstantFP>(y))
      if (APFloat inverse = divisor->getValue(); divisor->getValue().getExactInverse(&inverse))
        return b_.CreateFMul(x, ConstantFP::get(x->getType(), inverse));
    return has_exact_quotients(x->getType()) ? rough_divide(x, y) : routine(refinement, {x, y});
  }

  Value* from_half(Value* half) {
    Value* word = b_.CreateZExt(bits(half), b_.getInt32Ty());
    if (!gpu_.has(protocol::kVulkanHalf)) return routine("half_to_float", word);
    return call_operation(b_, Operation::FromHalf, b_.getFloatTy(), 0, word);
  }

  Value* to_half(Value* x) {
    if (x->getType()->isDoubleTy()) x = routine("double_to_odd_float", bits(x));
    Value* word = gpu_.has(protocol::kVulkanHalf) ? call_operation(b_, Operation::ToHalf, b_.getInt32Ty(), 0, x)
                                                  : routine("float_to_half", x);
    return real(b_.CreateTrunc(word, b_.getInt16Ty()), b_.getHalfTy());
  }

  Value* convert(CastInst& conversion) {
    Value* x = conversion.getOperand(0);
    Type *from = x->getType(), *to = conversion.getType();
    switch (const Instruction::CastOps opcode = conversion.getOpcode()) {
    case Instruction::FPExt:
      return from->isHalfTy() ? b_.CreateFPExt(from_half(x), to) : is_soft(to) ? soft("extend", x) : nullptr;
    case Instruction::FPTrunc:
      return to->isHalfTy() ? to_half(x) : is_soft(from) ? real(routine("soft_narrow", bits(x)), to) : nullptr;
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      if (from->isHalfTy()) return b_.CreateCast(opcode, single(x), to);
      return is_soft(from) ? b_.CreateZExtOrTrunc(routine("soft_to_integer", bits(x)), to) : nullptr;
    case Instruction::SIToFP:
    case Instruction::UIToFP: {
      // A float is exact up to where a half overflows.
      if (to->isHalfTy()) return b_.CreateFPTrunc(b_.CreateCast(opcode, x, b_.getFloatTy()), to);
      const bool is_signed = opcode == Instruction::SIToFP;
      return is_soft(to)
                 ? soft(is_signed ? "from_signed" : "from_unsigned", b_.CreateIntCast(x, b_.getInt64Ty(), is_signed))
                 : nullptr;
    }
    default: return nullptr;
    }
  }

  Value* classify(Value* x, FPClassTest classes) {
    const fltSemantics& format = x->getType()->getFltSemantics();
    const APInt zero = APInt::getZero(x->getType()->getScalarSizeInBits()), sign = sign_of(x->getType());
    const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt(),
                infinity = APFloat::getInf(format).bitcastToAPInt(), quiet = APFloat::getQNaN(format).bitcastToAPInt();
    // Each class is a range of magnitudes.
    const struct {
      FPClassTest positive, negative;
      APInt first, end;
    } rows[] = {{fcPosZero, fcNegZero, zero, zero + 1},       {fcPosSubnormal, fcNegSubnormal, zero + 1, normal},
                {fcPosNormal, fcNegNormal, normal, infinity}, {fcPosInf, fcNegInf, infinity, infinity + 1},
                {fcSNan, fcSNan, infinity + 1, quiet},        {fcQNan, fcQNan, quiet, sign}};
    Value* result = b_.getFalse();
    for (const auto& [positive, negative, first, end] : rows) {
      if (!(classes & (positive | negative))) continue;
      const bool either = (classes & positive) && (classes & negative);
      Value* value = either ? b_.CreateAnd(bits(x), ~sign) : bits(x);
      const APInt start = (classes & positive) ? first : first | sign;
      result = b_.CreateOr(result, b_.CreateICmpULT(b_.CreateSub(value, b_.getInt(start)), b_.getInt(end - first)));
    }
    return result;
  }

  Value* saturate(Value* x, IntegerType* to, bool is_signed) {
    if (x->getType()->isHalfTy()) x = single(x);
    const unsigned width = to->getBitWidth();
    const double end = std::ldexp(1.0, static_cast<int>(is_signed ? width - 1 : width));
    Value* result = b_.CreateFreeze(is_signed ? b_.CreateFPToSI(x, to) : b_.CreateFPToUI(x, to));
    result =
        b_.CreateSelect(b_.CreateFCmpOGE(x, ConstantFP::get(x->getType(), end)),
                        b_.getInt(is_signed ? APInt::getSignedMaxValue(width) : APInt::getMaxValue(width)), result);
    result = b_.CreateSelect(b_.CreateFCmpOLE(x, ConstantFP::get(x->getType(), is_signed ? -end : 0)),
                             b_.getInt(is_signed ? APInt::getSignedMinValue(width) : APInt::getZero(width)), result);
    return b_.CreateSelect(b_.CreateFCmpUNO(x, x), b_.getIntN(width, 0), result);
  }

  /// The same function of floats.
  Value* promote(IntrinsicInst& call) {
    // In double the product is exact, and so is every sum that is near a tie.
    Type* wide = call.getIntrinsicID() == Intrinsic::fma ? b_.getDoubleTy() : b_.getFloatTy();
    SmallVector<Value*, 3> operands;
    for (Value* operand : call.args()) operands.push_back(b_.CreateFPExt(operand, wide));
    const Intrinsic::ID id = wide->isDoubleTy() ? Intrinsic::fmuladd : call.getIntrinsicID();
    return b_.CreateFPTrunc(b_.CreateIntrinsic(wide, id, operands), call.getType());
  }

  Value* unary(GLSLstd450 instruction, StringRef name, Value* x) {
    return is_soft(x->getType()) ? soft(name, x) : extended(instruction, x);
  }

  Value* extreme(GLSLstd450 instruction, Value* x, Value* y) {
    if (!is_soft(x->getType())) return extended(instruction, {x, y});
    Value* wins = b_.CreateFCmp(instruction == GLSLstd450NMin ? FCmpInst::FCMP_OLT : FCmpInst::FCMP_OGT, y, x);
    return b_.CreateSelect(b_.CreateOr(wins, b_.CreateFCmpUNO(x, x)), y, x);
  }

  /// A NaN wins, and -0 is less than +0.
  Value* strict_extreme(GLSLstd450 instruction, Value* x, Value* y) {
    Value* tie = instruction == GLSLstd450NMin ? b_.CreateOr(bits(x), bits(y)) : b_.CreateAnd(bits(x), bits(y));
    Value* number = b_.CreateSelect(b_.CreateFCmpOEQ(x, y), real(tie, x->getType()), extreme(instruction, x, y));
    return b_.CreateSelect(b_.CreateFCmpUNO(x, y), ConstantFP::getQNaN(x->getType()), number);
  }

  Value* intrinsic(IntrinsicInst& call) {
    if (call.arg_empty() || !call.getOperand(0)->getType()->isFloatingPointTy()) return nullptr;
    Value *x = call.getOperand(0), *y = call.arg_size() > 1 ? call.getOperand(1) : nullptr;
    Type* type = x->getType();
    const Intrinsic::ID id = call.getIntrinsicID();
    switch (id) {
    case Intrinsic::arithmetic_fence:
    case Intrinsic::canonicalize: return x;
    case Intrinsic::fabs:
      return is_bits(type) ? real(b_.CreateAnd(bits(x), ~sign_of(type)), type) : extended(GLSLstd450FAbs, x);
    case Intrinsic::copysign:
      return real(b_.CreateOr(b_.CreateAnd(bits(x), ~sign_of(type)), b_.CreateAnd(bits(y), sign_of(type))), type);
    case Intrinsic::is_fpclass: return classify(x, static_cast<FPClassTest>(constant_operand(call, 1)));
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat: return saturate(x, cast<IntegerType>(call.getType()), id == Intrinsic::fptosi_sat);
    case Intrinsic::fmuladd: return b_.CreateFAdd(b_.CreateFMul(x, y), call.getOperand(2));
    default: break;
    }
    if (type->isHalfTy())
      return all_of(call.args(), [&](Value* each) { return each->getType() == call.getType(); }) ? promote(call)
                                                                                                 : nullptr;
    switch (id) {
    case Intrinsic::nvvm_div_full: return divide(x, y, "full_range_divide");
    case Intrinsic::nvvm_div_approx_ftz_f: return rough_divide(x, y);
    case Intrinsic::nvvm_sqrt_approx_f:
      return gpu_.has(protocol::kVulkanRoots) ? extended(GLSLstd450Sqrt, x)
                                              : b_.CreateUnaryIntrinsic(Intrinsic::sqrt, x);
    case Intrinsic::nvvm_rsqrt_approx_f:
      if (gpu_.has(protocol::kVulkanRoots)) return extended(GLSLstd450InverseSqrt, x);
      return b_.CreateFDiv(ConstantFP::get(type, 1), b_.CreateUnaryIntrinsic(Intrinsic::sqrt, x));
    case Intrinsic::sqrt:
      return is_soft(type) || divides_exactly(type) ? unary(GLSLstd450Sqrt, "sqrt", x)
                                                    : routine("exact_sqrt" + suffix(type), x);
    case Intrinsic::fma:
      if (is_soft(type) || !gpu_.has(type->isFloatTy() ? protocol::kVulkanFma : protocol::kVulkanFma64))
        return routine("fma" + suffix(type), {x, y, call.getOperand(2)}, Part::SoftFma);
      return extended(GLSLstd450Fma, {x, y, call.getOperand(2)});
    case Intrinsic::floor: return unary(GLSLstd450Floor, "floor", x);
    case Intrinsic::ceil: return unary(GLSLstd450Ceil, "ceil", x);
    case Intrinsic::trunc: return unary(GLSLstd450Trunc, "trunc", x);
    case Intrinsic::rint:
    case Intrinsic::nearbyint:
    case Intrinsic::roundeven: return unary(GLSLstd450RoundEven, "roundeven", x);
    case Intrinsic::round: {
      Value* under_half = ConstantFP::get(type, 0.5 - std::ldexp(0.5, -type->getFPMantissaWidth()));
      return b_.CreateUnaryIntrinsic(Intrinsic::trunc, b_.CreateFAdd(x, b_.CreateCopySign(under_half, x)));
    }
    case Intrinsic::minnum:
    case Intrinsic::minimumnum: return extreme(GLSLstd450NMin, x, y);
    case Intrinsic::maxnum:
    case Intrinsic::maximumnum: return extreme(GLSLstd450NMax, x, y);
    case Intrinsic::minimum: return strict_extreme(GLSLstd450NMin, x, y);
    case Intrinsic::maximum: return strict_extreme(GLSLstd450NMax, x, y);
    default: return nullptr;
    }
  }

  IRBuilderBase& b_;
  const protocol::VulkanTarget& gpu_;
  library::BitcodeLibrary& library_;
};

}  // namespace

Value* expand_float(IRBuilderBase& builder, Instruction& instruction, const protocol::VulkanTarget& gpu,
                    library::BitcodeLibrary& library) {
  return FloatExpander(builder, gpu, library).expand(instruction);
}

}  // namespace heddle::compiler::vulkan
