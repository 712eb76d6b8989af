// The OpenCL.std extended instructions, which are OpenCL C's built-in functions under nearly the same names.
#include <llvm/ADT/StringExtras.h>
#include <spirv/unified1/OpenCL.std.h>

#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
using llvm::StringRef;
namespace {

/// Instructions with consecutive numbers. `u_` marks those whose integers are unsigned.
constexpr std::pair<uint32_t, StringRef> kRuns[] = {
    {OpenCLLIB::Acos,
     "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi erfc erf "
     "exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2 "
     "log10 log1p logb mad maxmag minmag modf u_nan nextafter pow pown powr remainder remquo rint rootn round rsqrt "
     "sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc"},
    {OpenCLLIB::Half_cos,
     "half_cos half_divide half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_powr half_recip half_rsqrt "
     "half_sin half_sqrt half_tan"},
    {OpenCLLIB::Native_cos,
     "native_cos native_divide native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_powr "
     "native_recip native_rsqrt native_sin native_sqrt native_tan"},
    {OpenCLLIB::FClamp, "clamp degrees max min mix radians step smoothstep sign"},
    {OpenCLLIB::Cross, "cross distance length normalize fast_distance fast_length fast_normalize"},
    {OpenCLLIB::SAbs,
     "abs abs_diff add_sat u_add_sat hadd u_hadd rhadd u_rhadd clamp u_clamp clz ctz mad_hi u_mad_sat mad_sat max "
     "u_max min u_min mul_hi rotate sub_sat u_sub_sat u_upsample upsample popcount mad24 u_mad24 mul24 u_mul24"},
    {OpenCLLIB::Shuffle, "u_shuffle u_shuffle2"},
    {OpenCLLIB::Prefetch, "u_prefetch bitselect select"},
    {OpenCLLIB::UAbs, "u_abs u_abs_diff u_mul_hi u_mad_hi"},
};

/// LLVM's optimiser makes these on integers of any width, and llvm-spirv turns them into extended instructions.
constexpr std::pair<uint32_t, llvm::Intrinsic::ID> kOnAnyWidth[] = {
    {OpenCLLIB::SMin, llvm::Intrinsic::smin},         {OpenCLLIB::SMax, llvm::Intrinsic::smax},
    {OpenCLLIB::UMin, llvm::Intrinsic::umin},         {OpenCLLIB::UMax, llvm::Intrinsic::umax},
    {OpenCLLIB::SAdd_sat, llvm::Intrinsic::sadd_sat}, {OpenCLLIB::UAdd_sat, llvm::Intrinsic::uadd_sat},
    {OpenCLLIB::SSub_sat, llvm::Intrinsic::ssub_sat}, {OpenCLLIB::USub_sat, llvm::Intrinsic::usub_sat}};

StringRef function_of(uint32_t number) {
  for (auto [next, names] : kRuns)
    for (const StringRef name : llvm::split(names, ' '))
      if (next++ == number) return name;
  return {};
}

Value* call(Translator& t, const Instruction& in, const llvm::Twine& name, Words operands, Sign sign) {
  llvm::SmallVector<Operand> arguments;
  for (const Id id : operands) {
    arguments.push_back(t.operand(id, sign));
    if (!arguments.back().value->getType()->isSingleValueType())
      return t.invalid(name + " takes only numbers and pointers", t.type(in.type));
  }
  return t.builtin(name, t.type(in.type), arguments);
}

Value* load(Translator& t, const Instruction& in, const char* name) {
  return call(t, in, name + lane_suffix(t.type(in.type)), in.from(2).take_front(2), Sign::Unsigned);
}

Value* store(Translator& t, const Instruction& in, const char* name) {
  const char* rounding = in.operands.size() > 5 ? rounding_suffix(in[5]) : "";
  return call(t, in, name + lane_suffix(t.value(in[2])->getType()) + rounding, in.from(2).take_front(3),
              Sign::Unsigned);
}

Value* print(Translator& t, const Instruction& in) {
  llvm::SmallVector<Value*> arguments;
  for (const Id id : in.from(2)) {
    Value* argument = t.value(id);
    Type* type = argument->getType();
    if (type->getScalarSizeInBits() < 8 && !type->isPointerTy())
      return t.reject("printf cannot print %" + llvm::Twine(id));
    arguments.push_back(argument);
  }
  if (arguments.empty() || !arguments[0]->getType()->isPointerTy())
    return t.invalid("printf's format is not a pointer");
  return t.call("printf", t.getInt32Ty(), arguments);
}

}  // namespace

Value* translate_extended(Translator& t, const Instruction& in) {
  if (in.opcode != spv::OpExtInst) return nullptr;
  const StringRef set = literal_string(t.binary().definition(in[0]).operands);
  if (set != "OpenCL.std") return t.reject("the instruction set " + set + " is not supported", t.type(in.type));
  switch (in[1]) {
  case OpenCLLIB::Vloadn: return load(t, in, "vload");
  case OpenCLLIB::Vload_half:
  case OpenCLLIB::Vload_halfn: return load(t, in, "vload_half");
  case OpenCLLIB::Vloada_halfn: return load(t, in, "vloada_half");
  case OpenCLLIB::Vstoren: return store(t, in, "vstore");
  case OpenCLLIB::Vstore_half:
  case OpenCLLIB::Vstore_half_r:
  case OpenCLLIB::Vstore_halfn:
  case OpenCLLIB::Vstore_halfn_r: return store(t, in, "vstore_half");
  case OpenCLLIB::Vstorea_halfn:
  case OpenCLLIB::Vstorea_halfn_r: return store(t, in, "vstorea_half");
  case OpenCLLIB::Printf: return print(t, in);
  default: break;
  }
  StringRef name = function_of(in[1]);
  if (name.empty()) return t.reject("OpenCL.std has no instruction " + llvm::Twine(in[1]), t.type(in.type));
  const Sign sign = name.consume_front("u_") ? Sign::Unsigned : Sign::Signed;
  const bool takes_reals = in[1] < OpenCLLIB::SAbs && in[1] != OpenCLLIB::Nan;
  const bool takes_integers = (in[1] >= OpenCLLIB::SAbs && in[1] <= OpenCLLIB::UMul24) || in[1] >= OpenCLLIB::UAbs;
  const Type* first = t.value(in[2])->getType();
  if ((takes_reals && !first->isFPOrFPVectorTy()) || (takes_integers && !first->isIntOrIntVectorTy()))
    return t.invalid("the first operand of " + name + " has the wrong type", t.type(in.type));
  for (const auto& [number, intrinsic] : kOnAnyWidth)
    if (number == in[1] && first == t.value(in[3])->getType())
      return t.CreateBinaryIntrinsic(intrinsic, t.value(in[2]), t.value(in[3]));
  return call(t, in, name, in.from(2), sign);
}

}  // namespace heddle::compiler::spirv
