// LLVM's intrinsics, which llvm-spirv passes on as imports, or as functions that are named after them.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Intrinsics.h>

#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

namespace Intrinsic = llvm::Intrinsic;

/// Those that every back end expands by itself.
constexpr Intrinsic::ID kKept[] = {Intrinsic::abs,
                                   Intrinsic::smin,
                                   Intrinsic::smax,
                                   Intrinsic::umin,
                                   Intrinsic::umax,
                                   Intrinsic::scmp,
                                   Intrinsic::ucmp,
                                   Intrinsic::sadd_sat,
                                   Intrinsic::ssub_sat,
                                   Intrinsic::uadd_sat,
                                   Intrinsic::usub_sat,
                                   Intrinsic::sshl_sat,
                                   Intrinsic::ushl_sat,
                                   Intrinsic::sadd_with_overflow,
                                   Intrinsic::ssub_with_overflow,
                                   Intrinsic::smul_with_overflow,
                                   Intrinsic::uadd_with_overflow,
                                   Intrinsic::usub_with_overflow,
                                   Intrinsic::umul_with_overflow,
                                   Intrinsic::bswap,
                                   Intrinsic::bitreverse,
                                   Intrinsic::ctpop,
                                   Intrinsic::ctlz,
                                   Intrinsic::cttz,
                                   Intrinsic::fshl,
                                   Intrinsic::fshr,
                                   Intrinsic::fptosi_sat,
                                   Intrinsic::fptoui_sat,
                                   Intrinsic::is_fpclass,
                                   Intrinsic::fmuladd,
                                   Intrinsic::minimum,
                                   Intrinsic::maximum,
                                   Intrinsic::memcpy,
                                   Intrinsic::memmove,
                                   Intrinsic::memset,
                                   Intrinsic::ptrmask,
                                   Intrinsic::trap,
                                   Intrinsic::vector_reduce_add,
                                   Intrinsic::vector_reduce_mul,
                                   Intrinsic::vector_reduce_and,
                                   Intrinsic::vector_reduce_or,
                                   Intrinsic::vector_reduce_xor,
                                   Intrinsic::vector_reduce_smin,
                                   Intrinsic::vector_reduce_smax,
                                   Intrinsic::vector_reduce_umin,
                                   Intrinsic::vector_reduce_umax,
                                   Intrinsic::vector_reduce_fadd,
                                   Intrinsic::vector_reduce_fmul,
                                   Intrinsic::vector_reduce_fmin,
                                   Intrinsic::vector_reduce_fmax};

/// Hints. One that has a result gives its first argument.
constexpr Intrinsic::ID kDropped[] = {Intrinsic::assume,
                                      Intrinsic::expect,
                                      Intrinsic::expect_with_probability,
                                      Intrinsic::donothing,
                                      Intrinsic::sideeffect,
                                      Intrinsic::prefetch,
                                      Intrinsic::debugtrap,
                                      Intrinsic::lifetime_start,
                                      Intrinsic::lifetime_end,
                                      Intrinsic::annotation,
                                      Intrinsic::ptr_annotation,
                                      Intrinsic::var_annotation,
                                      Intrinsic::canonicalize,
                                      Intrinsic::launder_invariant_group,
                                      Intrinsic::strip_invariant_group};

/// A back end would call the C library for these. OpenCL C has them as built-ins, most under the same name.
constexpr Intrinsic::ID kSameName[] = {
    Intrinsic::sqrt,  Intrinsic::sin,   Intrinsic::cos,  Intrinsic::tan,      Intrinsic::asin,  Intrinsic::acos,
    Intrinsic::atan,  Intrinsic::atan2, Intrinsic::sinh, Intrinsic::cosh,     Intrinsic::tanh,  Intrinsic::exp,
    Intrinsic::exp2,  Intrinsic::exp10, Intrinsic::log,  Intrinsic::log2,     Intrinsic::log10, Intrinsic::pow,
    Intrinsic::ldexp, Intrinsic::fma,   Intrinsic::fabs, Intrinsic::copysign, Intrinsic::floor, Intrinsic::ceil,
    Intrinsic::trunc, Intrinsic::rint,  Intrinsic::round};
constexpr std::pair<Intrinsic::ID, const char*> kRenamed[] = {
    {Intrinsic::powi, "pown"},      {Intrinsic::nearbyint, "rint"},  {Intrinsic::roundeven, "rint"},
    {Intrinsic::minnum, "fmin"},    {Intrinsic::minimumnum, "fmin"}, {Intrinsic::maxnum, "fmax"},
    {Intrinsic::maximumnum, "fmax"}};

Value* call_builtin(Translator& t, llvm::StringRef name, Type* result, llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<Operand> operands;
  for (Value* argument : arguments) {
    if (argument->getType()->isIntOrIntVectorTy())
      argument = t.CreateSExtOrTrunc(argument, argument->getType()->getWithNewBitWidth(32));
    operands.push_back(t.operand(t.by_lane(result->getWithNewType(argument->getType()->getScalarType()),
                                           [&](unsigned i) { return t.lane(argument, i); })));
  }
  return t.builtin(name, result, operands);
}

/// For the intrinsics that give two values, one of which the built-in stores through a pointer.
Value* call_for_pair(Translator& t, Intrinsic::ID id, Type* result, Value* x) {
  Type* second = result->getStructElementType(1);
  Value* slot = t.temporary(second);
  const Operand pointer{slot, "P" + t.operand(llvm::PoisonValue::get(second)).mangled};
  Value* first = t.builtin(Intrinsic::getBaseName(id).rsplit('.').second, x->getType(), {t.operand(x), pointer});
  return t.CreateInsertValue(t.CreateInsertValue(llvm::PoisonValue::get(result), first, 0), t.CreateLoad(second, slot),
                             1);
}

}  // namespace

std::string intrinsic_of(const Binary& binary, Id function) {
  const auto linkage = binary.decoration(function, spv::DecorationLinkageAttributes);
  llvm::StringRef name = linkage ? literal_string(linkage->operands) : binary.name(function);
  if (name.starts_with("llvm.") && is_import(binary, function)) return name.str();
  // llvm-spirv's own reader turns these back, and so its body for umul.with.overflow has never had to be right.
  if (!name.starts_with("spirv.llvm_")) return "";
  std::string dotted = name.drop_front(std::strlen("spirv.")).str();
  llvm::replace(dotted, '_', '.');
  return dotted;
}

Value* call_intrinsic(Translator& t, llvm::StringRef name, Type* result, llvm::ArrayRef<Value*> arguments) {
  const Intrinsic::ID id = Intrinsic::lookupIntrinsicID(name);
  if (llvm::is_contained(kDropped, id))
    return result->isVoidTy() || arguments.empty() ? t.nothing() : arguments.front();
  const auto types = llvm::map_to_vector(arguments, [](const Value* argument) { return argument->getType(); });
  llvm::SmallVector<Type*> overloads;
  if (id != Intrinsic::not_intrinsic &&
      Intrinsic::getIntrinsicSignature(id, llvm::FunctionType::get(result, types, false), overloads)) {
    if (llvm::is_contained(kKept, id)) return t.CreateIntrinsic(id, overloads, arguments);
    if (llvm::is_contained(kSameName, id))
      return call_builtin(t, Intrinsic::getBaseName(id).rsplit('.').second, result, arguments);
    for (const auto& [renamed, builtin] : kRenamed)
      if (renamed == id) return call_builtin(t, builtin, result, arguments);
    if (id == Intrinsic::frexp || id == Intrinsic::modf || id == Intrinsic::sincos)
      return call_for_pair(t, id, result, arguments[0]);
    if (id == Intrinsic::lrint || id == Intrinsic::llrint || id == Intrinsic::lround || id == Intrinsic::llround)
      return t.CreateFPToSI(call_builtin(t, name.contains("rint") ? "rint" : "round", types[0], arguments), result);
  }
  return nullptr;
}

}  // namespace heddle::compiler::spirv
