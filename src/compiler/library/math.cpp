// Math functions. Those of a few instructions are written here. The rest call a scalar routine of src/builtins for
// each lane; half uses the float routine.

#include <cmath>

#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

using builtins::Part;

bool is_half(const Value* value) { return value->getType()->getScalarType()->isHalfTy(); }
bool is_single(const Value* value) { return value->getType()->getScalarType()->isFloatTy(); }
Value* promote(Body& b, Value* value) { return is_half(value) ? b.resize_float(value, b.getFloatTy()) : value; }

/// The best routine for the machine and the build options.
llvm::Function* find_routine(Body& b, llvm::StringRef name, bool single) {
  BitcodeLibrary& library = b.library();
  const std::optional<Part> own_math = b.target().own_math;
  const bool native = name.consume_front("native_");
  name.consume_front("half_");
  if (single && (native || b.options().relaxed_math))
    if (llvm::Function* fast = library.find(own_math.value_or(Part::Float), "fast_" + name + ".f32")) return fast;
  const std::string symbol = name.str() + (single ? ".f32" : ".f64");
  if (single && own_math)
    if (llvm::Function* own = library.find(*own_math, symbol)) return own;
  return library.find(single ? Part::Float : Part::Double, symbol);
}

bool may_be_flushed(Body& b, Value* x) {
  return is_single(x) ? b.target().flushes_floats
                      : x->getType()->getScalarType()->isDoubleTy() && b.target().flushes_doubles;
}

/// The routines look at an operand both as bits and as a number, and the two must agree on whether it is zero.
Value* as_arithmetic_sees(Body& b, Value* x) {
  if (!may_be_flushed(b, x)) return x;
  Value* bits = b.bits(x);
  Value* is_tiny = b.CreateIsNull(b.CreateAnd(bits, b.bits(llvm::ConstantFP::getInfinity(x->getType()))));
  Value* zero = b.CreateAnd(bits, b.bits(llvm::ConstantFP::getNegativeZero(x->getType())));
  return b.CreateBitCast(b.CreateSelect(is_tiny, zero, bits), x->getType());
}

Value* call_routine(Body& b, llvm::Function* routine, unsigned lane) {
  const bool is_rough = routine->getName().contains("fast_");
  llvm::SmallVector<Value*, 3> arguments;
  for (unsigned i = 0; i < routine->arg_size(); i++) {
    Value* operand = b.lane(b.argument(i), lane);
    arguments.push_back(promote(b, is_rough ? operand : as_arithmetic_sees(b, operand)));
  }
  return b.call(routine, arguments);
}

Value* routine(Body& b) {
  llvm::Function* scalar = find_routine(b, b.name(), b.parameter(0).bits < 64);
  Value* result = b.from_lanes(b.parameter(0).lanes, [&](unsigned i) { return call_routine(b, scalar, i); });
  return b.result_type()->isFPOrFPVectorTy() ? b.resize_float(result, b.result_type()) : result;
}

void store_second(Body& b, Value* value) {
  b.CreateAlignedStore(value, b.argument(b.argument_count() - 1),
                       llvm::Align(value->getType()->getScalarSizeInBits() / 8));
}

/// The routine returns both results as a vector. The second goes through the last argument, as an int if that
/// points to one.
Value* routine_with_two_results(Body& b) {
  llvm::Function* scalar = find_routine(b, b.name(), b.parameter(0).bits < 64);
  const unsigned lanes = b.parameter(0).lanes;
  llvm::SmallVector<Value*, 16> pairs;
  for (unsigned i = 0; i < lanes; i++) pairs.push_back(call_routine(b, scalar, i));
  Value* second = b.from_lanes(lanes, [&](unsigned i) { return b.lane(pairs[i], 1); });
  if (b.is_signed(b.argument_count() - 1))
    store_second(b, b.CreateFPToSI(second, second->getType()->getWithNewType(b.getInt32Ty())));
  else
    store_second(b, b.resize_float(second, b.result_type()));
  return b.resize_float(b.from_lanes(lanes, [&](unsigned i) { return b.lane(pairs[i], 0); }), b.result_type());
}

template <Intrinsic::ID id>
Value* unary(Body& b) {
  return b.intrinsic(id, {b.argument(0)});
}

template <Intrinsic::ID id>
Value* binary(Body& b) {
  return b.intrinsic(id, {b.argument(0), b.operand(1)});
}

Value* fma(Body& b) {
  if (!is_half(b.argument(0)) || b.target().has_half_arithmetic)
    return b.intrinsic(Intrinsic::fma, {b.argument(0), b.argument(1), b.argument(2)});
  // In double the product is exact, and so is every sum that is near a tie.
  auto wide = [&](unsigned index) { return b.resize_float(b.argument(index), b.getDoubleTy()); };
  return b.resize_float(b.intrinsic(Intrinsic::fmuladd, {wide(0), wide(1), wide(2)}), b.getHalfTy());
}

Value* fdim(Body& b) {
  Value* x = b.argument(0);
  Value* difference = b.CreateFSub(x, b.argument(1));
  return b.CreateSelect(b.CreateFCmpOLE(x, b.argument(1)), Body::real(x, 0), difference);
}

template <bool larger>
Value* by_magnitude(Body& b) {
  Value* x = as_arithmetic_sees(b, b.argument(0));
  Value* y = as_arithmetic_sees(b, b.argument(1));
  Value* x_size = b.fabs(x);
  Value* y_size = b.fabs(y);
  Value* result = b.intrinsic(larger ? Intrinsic::maxnum : Intrinsic::minnum, {x, y});
  result = b.CreateSelect(b.CreateFCmpOGT(x_size, y_size), larger ? x : y, result);
  return b.CreateSelect(b.CreateFCmpOLT(x_size, y_size), larger ? y : x, result);
}

Value* nan(Body& b) {
  Value* quiet = b.bits(llvm::ConstantFP::getQNaN(b.result_type()));
  Value* code = b.CreateZExtOrTrunc(b.argument(0), quiet->getType());
  return b.CreateBitCast(b.CreateOr(code, quiet), b.result_type());
}

/// A signed integer that is ordered as x is, unless that is a NaN.
Value* rank(Body& b, Value* x) {
  Value* bits = b.bits(x);
  Value* sign = b.bits(llvm::ConstantFP::getNegativeZero(x->getType()));
  return b.CreateSelect(b.CreateIsNeg(bits), b.CreateSub(sign, bits), bits);
}

Value* nextafter(Body& b) {
  Value* x = b.argument(0);
  Value* y = b.argument(1);
  Value* bits = b.bits(x);
  const bool by_rank = may_be_flushed(b, x);
  const auto equals = [&](Value* other) {
    return by_rank ? b.CreateICmpEQ(rank(b, x), rank(b, other)) : b.CreateFCmpOEQ(x, other);
  };
  Value* upward = by_rank ? b.CreateICmpSLT(rank(b, x), rank(b, y)) : b.CreateFCmpOLT(x, y);
  Value* outward = b.CreateXor(upward, b.CreateIsNeg(bits));
  Value* next = b.CreateAdd(bits, b.CreateSelect(outward, Body::integer(bits, 1), Body::integer(bits, -1)));
  Value* least = b.intrinsic(Intrinsic::copysign, {b.CreateBitCast(Body::integer(bits, 1), x->getType()), y});
  Value* moved = b.CreateBitCast(next, x->getType());
  Value* result = b.CreateSelect(equals(Body::real(x, 0)), least, moved);
  result = b.CreateSelect(equals(y), y, result);
  Value* any_nan = b.CreateFAdd(x, y);
  return b.CreateSelect(b.CreateFCmpUNO(x, y), any_nan, result);
}

/// x - whole, which is a zero with the sign of x if x is zero or infinite.
Value* part_beyond(Body& b, Value* x, Value* whole) {
  store_second(b, whole);
  Value* rest = b.CreateFSub(x, whole);
  return b.CreateSelect(b.CreateFCmpOEQ(x, whole), Body::real(x, 0), rest);
}

Value* fract(Body& b) {
  Value* x = b.argument(0);
  Value* rest = part_beyond(b, x, b.intrinsic(Intrinsic::floor, {x}));
  Value* below_one = Body::real(x, 1 - std::ldexp(1.0, -x->getType()->getFPMantissaWidth()));
  rest = b.CreateSelect(b.CreateFCmpOGT(rest, below_one), below_one, rest);
  Value* signed_zero = b.intrinsic(Intrinsic::copysign, {rest, x});
  return b.CreateSelect(b.createIsFPClass(x, llvm::fcNegZero | llvm::fcNegInf), signed_zero, rest);
}

Value* modf(Body& b) {
  Value* x = b.argument(0);
  return b.intrinsic(Intrinsic::copysign, {part_beyond(b, x, b.intrinsic(Intrinsic::trunc, {x})), x});
}

Value* round(Body& b) {
  // Adding a little under a half carries exactly the ties and what is above them.
  Value* x = promote(b, b.argument(0));
  Value* under_half = Body::real(x, 0.5 - std::ldexp(0.5, -x->getType()->getFPMantissaWidth()));
  Value* moved = b.CreateFAdd(x, b.intrinsic(Intrinsic::copysign, {under_half, x}));
  return b.resize_float(b.intrinsic(Intrinsic::trunc, {moved}), b.result_type());
}

Value* on_each_lane(Body& b, Intrinsic::ID id, Body::Values operands) {
  return b.from_lanes(lane_count(operands.front()->getType()), [&](unsigned i) {
    llvm::SmallVector<Value*, 2> scalars;
    for (Value* operand : operands) scalars.push_back(b.lane(operand, i));
    return b.CreateIntrinsic(id, {}, scalars);
  });
}

Value* fast_divide(Body& b, Value* x, Value* y) {
  const auto& approximations = b.target().approximations;
  if (!approximations) return b.CreateFDiv(x, y);
  return on_each_lane(b, b.name().starts_with("native_") ? approximations->native_divide : approximations->divide,
                      {x, y});
}

Value* divide(Body& b) { return fast_divide(b, b.argument(0), b.argument(1)); }
Value* recip(Body& b) { return fast_divide(b, Body::real(b.argument(0), 1), b.argument(0)); }

/// Whether the target has a routine for a root that is cheaper than its usual one, and this call may use it.
bool takes_fast_root(Body& b) {
  return b.target().own_math && is_single(b.argument(0)) &&
         (b.name().starts_with("native_") || b.options().relaxed_math);
}

Value* sqrt(Body& b) {
  if (b.name() == "sqrt" && b.options().correctly_rounded_divide_sqrt) return unary<Intrinsic::sqrt>(b);
  if (takes_fast_root(b)) return routine(b);
  return b.resize_float(square_root(b, promote(b, b.argument(0))), b.result_type());
}

Value* rsqrt(Body& b) {
  if (takes_fast_root(b)) return routine(b);
  return b.resize_float(reciprocal_square_root(b, promote(b, b.argument(0))), b.result_type());
}

constexpr Builtin kWrittenHere[] = {
    {"fabs", 1, unary<Intrinsic::fabs>},
    {"ceil", 1, unary<Intrinsic::ceil>},
    {"floor", 1, unary<Intrinsic::floor>},
    {"trunc", 1, unary<Intrinsic::trunc>},
    {"rint", 1, unary<Intrinsic::roundeven>},
    {"round", 1, round},
    {"copysign", 2, binary<Intrinsic::copysign>},
    {"fmin", 2, binary<Intrinsic::minnum>},
    {"fmax", 2, binary<Intrinsic::maxnum>},
    {"maxmag", 2, by_magnitude<true>},
    {"minmag", 2, by_magnitude<false>},
    {"fma", 3, fma},
    {"mad", 3, [](Body& b) { return b.mad(b.argument(0), b.argument(1), b.argument(2)); }},
    {"fdim", 2, fdim},
    {"nan", 1, nan},
    {"nextafter", 2, nextafter},
    {"fract", 2, fract},
    {"modf", 2, modf},
    {"sqrt", 1, sqrt},
    {"half_sqrt", 1, sqrt},
    {"native_sqrt", 1, sqrt},
    {"rsqrt", 1, rsqrt},
    {"half_rsqrt", 1, rsqrt},
    {"native_rsqrt", 1, rsqrt},
    {"half_divide", 2, divide},
    {"native_divide", 2, divide},
    {"half_recip", 1, recip},
    {"native_recip", 1, recip},
    {"sincos", 2, routine_with_two_results},
    {"frexp", 2, routine_with_two_results},
    {"lgamma_r", 2, routine_with_two_results},
    {"remquo", 3, routine_with_two_results},
};

constexpr std::string_view kUnaryRoutines[] = {
    "acos",       "acosh",       "acospi",      "asin",       "asinh",      "asinpi",     "atan",        "atanh",
    "atanpi",     "cbrt",        "cos",         "cosh",       "cospi",      "erf",        "erfc",        "exp",
    "exp2",       "exp10",       "expm1",       "ilogb",      "lgamma",     "log",        "log2",        "log10",
    "log1p",      "logb",        "sin",         "sinh",       "sinpi",      "tan",        "tanh",        "tanpi",
    "tgamma",     "half_cos",    "half_sin",    "half_tan",   "half_exp",   "half_exp2",  "half_exp10",  "half_log",
    "half_log2",  "half_log10",  "native_cos",  "native_sin", "native_tan", "native_exp", "native_exp2", "native_exp10",
    "native_log", "native_log2", "native_log10"};

constexpr std::string_view kBinaryRoutines[] = {"atan2", "atan2pi", "fmod",      "hypot", "ldexp",     "pow",
                                                "pown",  "powr",    "remainder", "rootn", "half_powr", "native_powr"};

constexpr auto kTable = [] {
  std::array<Builtin, std::size(kWrittenHere) + std::size(kUnaryRoutines) + std::size(kBinaryRoutines)> table{};
  auto* row = std::copy(std::begin(kWrittenHere), std::end(kWrittenHere), table.begin());
  for (std::string_view name : kUnaryRoutines) *row++ = {name, 1, routine};
  for (std::string_view name : kBinaryRoutines) *row++ = {name, 2, routine};
  return table;
}();

}  // namespace

Value* square_root(Body& b, Value* x) {
  if (const auto& own = b.target().approximations; own && is_single(x)) return on_each_lane(b, own->square_root, {x});
  return b.intrinsic(Intrinsic::sqrt, {x});
}

Value* reciprocal_square_root(Body& b, Value* x) {
  if (const auto& own = b.target().approximations; own && is_single(x))
    return on_each_lane(b, own->reciprocal_square_root, {x});
  if (b.target().own_math && x->getType()->getScalarType()->isDoubleTy())
    return b.from_lanes(lane_count(x->getType()),
                        [&](unsigned i) { return b.call(*b.target().own_math, "rsqrt.f64", {b.lane(x, i)}); });
  if (b.target().has_slow_divider && is_single(x))
    return b.from_lanes(lane_count(x->getType()),
                        [&](unsigned i) { return b.call(Part::Float, "iterated_rsqrt.f32", {b.lane(x, i)}); });
  return b.CreateFDiv(Body::real(x, 1), b.intrinsic(Intrinsic::sqrt, {x}));
}

Family math_functions() { return kTable; }

}  // namespace heddle::compiler::library
