#include "compiler/targets/cpu/half_routines.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr unsigned kExtraBits = 13;  // Of a float's fraction.
constexpr uint32_t kInfinity = 0x7f800000, kHalfInfinity = 0x7c00, kHalfNan = 0x7e00, kHalfSign = 0x8000;

Value* to_float(IRBuilderBase& builder, Value* x) {
  Value* bits = builder.CreateZExt(builder.CreateBitCast(x, builder.getInt16Ty()), builder.getInt32Ty());
  Value* size = builder.CreateShl(builder.CreateAnd(bits, kHalfSign - 1), kExtraBits);
  // Read as a float, it is off only by the difference of the two biases.
  Value* scaled = builder.CreateFMul(builder.CreateBitCast(size, builder.getFloatTy()),
                                     ConstantFP::get(builder.getFloatTy(), 0x1p112));
  Value* is_finite = builder.CreateICmpULT(size, builder.getInt32(kHalfInfinity << kExtraBits));
  Value* finite = builder.CreateBitCast(scaled, bits->getType());
  Value* result = builder.CreateSelect(is_finite, finite, builder.CreateOr(size, kInfinity));
  return builder.CreateOr(result, builder.CreateShl(builder.CreateAnd(bits, kHalfSign), 16));
}

Value* to_half(IRBuilderBase& builder, Value* x) {
  const auto bits_of = [&](Value* value) { return builder.CreateBitCast(value, builder.getInt32Ty()); };
  const auto real = [&](double value) { return ConstantFP::get(x->getType(), value); };
  Value* size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, x);
  // The last place of 0.5 is that of a subnormal half, so the sum rounds one.
  Value* subnormal = builder.CreateSub(bits_of(builder.CreateFAdd(size, real(0.5))), bits_of(real(0.5)));
  Value* rebiased = bits_of(builder.CreateFMul(size, real(0x1p-112)));
  Value* tie_to_even = builder.CreateAdd(builder.CreateAnd(builder.CreateLShr(rebiased, kExtraBits), 1),
                                         builder.getInt32((1 << (kExtraBits - 1)) - 1));
  Value* normal = builder.CreateLShr(builder.CreateAdd(rebiased, tie_to_even), kExtraBits);
  normal = builder.CreateBinaryIntrinsic(Intrinsic::umin, normal, builder.getInt32(kHalfInfinity));
  Value* result = builder.CreateSelect(builder.CreateFCmpOLT(size, real(0x1p-14)), subnormal, normal);
  result = builder.CreateSelect(builder.CreateFCmpUNO(x, x), builder.getInt32(kHalfNan), result);
  result = builder.CreateOr(result, builder.CreateAnd(builder.CreateLShr(bits_of(x), 16), kHalfSign));
  return builder.CreateTrunc(result, builder.getInt16Ty());
}

bool uses_half(const Function& function) {
  const auto is_half = [](const Value* value) { return value->getType()->getScalarType()->isHalfTy(); };
  return any_of(instructions(function),
                [&](const Instruction& each) { return any_of(each.operand_values(), is_half); });
}

}  // namespace

void define_half_routines(Module& module) {
  if (none_of(module, uses_half)) return;
  IRBuilder<> builder(module.getContext());
  const auto define = [&](StringRef name, Type* from, Type* to, Value* (*bits)(IRBuilderBase&, Value*)) {
    Function* routine = Function::Create(FunctionType::get(to, from, false), Function::InternalLinkage, name, module);
    routine->setDoesNotThrow();
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", routine));
    builder.CreateRet(builder.CreateBitCast(bits(builder, routine->getArg(0)), to));
  };
  define("__extendhfsf2", builder.getHalfTy(), builder.getFloatTy(), to_float);
  define("__truncsfhf2", builder.getFloatTy(), builder.getHalfTy(), to_half);
}

}  // namespace heddle::compiler
