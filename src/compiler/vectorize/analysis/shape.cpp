#include "compiler/vectorize/analysis/shape.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr int64_t kLargestTestedStride = 1 << 16;  // So that a row spans a small part of a 32-bit range.

unsigned bits_of(const Type* type, const Instruction& user) {
  return type->isPointerTy() ? user.getDataLayout().getPointerSizeInBits() : type->getScalarSizeInBits();
}

Shape scaled(Shape shape, int64_t factor) {
  shape.stride = static_cast<int64_t>(static_cast<uint64_t>(shape.stride) * factor);
  shape.zeros = std::min(64, shape.zeros + countr_zero(static_cast<uint64_t>(factor)));
  shape.wraps &= static_cast<uint32_t>(factor) != 0;
  return shape;
}

Shape sum(const Shape& a, const Shape& b) {
  return {Shape::Strided, static_cast<int64_t>(static_cast<uint64_t>(a.stride) + b.stride), a.wraps || b.wraps, false,
          std::min(a.zeros, b.zeros)};
}

/// If the lanes differ only in their low bits, with no carry out of them, a mask of those bits.
std::optional<uint64_t> lane_bits(const Shape& shape, unsigned width) {
  if (!shape.is_exact() || shape.stride <= 0 || width == 1 || shape.stride > kLargestTestedStride) return std::nullopt;
  const unsigned count = bit_width(static_cast<uint64_t>(shape.stride) * (width - 1));
  return count <= shape.zeros ? std::optional(maskTrailingOnes<uint64_t>(count)) : std::nullopt;
}

/// Of a 64-bit value that is made from the low 32 bits of another.
Shape low_half(Shape shape) {
  shape.stride = shape.low_stride();
  shape.wraps = true;
  return shape;
}

Shape extended(Shape shape, unsigned from, unsigned to, unsigned width) {
  const auto low = lane_bits(shape, width);
  if (shape.is_uniform() || (low && bit_width(*low) < static_cast<int>(from))) return shape;
  return from == 32 && to == 64 ? low_half(shape) : Shape::varying();
}

Shape address_shape(const GetElementPtrInst& address, ArrayRef<Shape> operands, unsigned width) {
  Shape shape = operands[0];
  unsigned position = 1;
  const unsigned whole = address.getDataLayout().getPointerSizeInBits();
  for (auto index = gep_type_begin(address); index != gep_type_end(address); ++index, ++position) {
    if (index.isStruct()) continue;
    Shape term = operands[position];
    if (const unsigned bits = bits_of(index.getOperand()->getType(), address); bits < whole)
      term = extended(term, bits, whole, width);
    if (term.kind == Shape::Varying) return term;
    shape = sum(shape, scaled(term, static_cast<int64_t>(index.getSequentialElementStride(address.getDataLayout()))));
  }
  shape.zeros = 0;
  return shape;
}

Shape masked(Shape a, uint64_t mask, unsigned width) {
  const uint8_t zeros = std::max<int>(a.zeros, countr_zero(mask));
  // Bits that are zero in every lane may as well be kept.
  const uint64_t kept = mask | maskTrailingOnes<uint64_t>(std::min<int>(a.zeros, countr_zero<uint64_t>(a.stride)));
  if (const auto low = lane_bits(a, width)) {
    if ((kept & *low) == *low) return Shape::strided(a.stride, zeros);
    if ((mask & *low) == 0) return Shape::uniform(zeros);
  }
  if (kept == UINT64_MAX) return a;
  return kept == UINT32_MAX ? low_half(a) : Shape::varying();
}

Shape shifted_right(const Shape& a, uint64_t by, unsigned bits, unsigned width) {
  if (by >= bits || a.wraps) return Shape::varying();
  const auto low = lane_bits(a, width);
  if (low && (*low >> by) == 0) return Shape::uniform();
  if (countr_zero<uint64_t>(a.stride) < static_cast<int>(by)) return Shape::varying();
  const Shape result = Shape::strided(a.stride >> by, a.zeros > by ? a.zeros - by : 0);
  if (low && bit_width(*low) < static_cast<int>(bits)) return result;
  return bits == 64 && by <= 32 ? low_half(Shape::strided(result.stride)) : Shape::varying();
}

Shape compared(const ICmpInst& compare, const Shape& a, const ConstantInt& bound, unsigned width) {
  const auto low = lane_bits(a, width);
  if (!low || compare.isEquality() || bit_width(*low) >= static_cast<int>(bound.getBitWidth())) return Shape::varying();
  const bool inclusive = ICmpInst::isGT(compare.getPredicate()) || ICmpInst::isLE(compare.getPredicate());
  return ((bound.getZExtValue() + inclusive) & *low) == 0 ? Shape::uniform() : Shape::varying();
}

Shape with_constant(const Instruction& instruction, const Shape& a, const ConstantInt& constant, unsigned width) {
  const uint64_t value = constant.getZExtValue();
  switch (instruction.getOpcode()) {
  case Instruction::Mul: return scaled(a, constant.getSExtValue());
  case Instruction::Shl: return value < 64 ? scaled(a, static_cast<int64_t>(uint64_t{1} << value)) : Shape::varying();
  case Instruction::And: return masked(a, value, width);
  case Instruction::LShr:
  case Instruction::AShr: return shifted_right(a, value, constant.getBitWidth(), width);
  case Instruction::ICmp: return compared(cast<ICmpInst>(instruction), a, constant, width);
  case Instruction::Xor:
    if (constant.isMinusOne()) return sum(scaled(a, -1), Shape::uniform());
    [[fallthrough]];
  case Instruction::Or:
    if (const auto low = lane_bits(a, width); low && (value & *low) == 0)
      return sum(a, Shape::uniform(countr_zero(value)));
    [[fallthrough]];
  default: return Shape::varying();
  }
}

/// All operands are strided, and not all are uniform.
Shape linear_shape(const Instruction& instruction, ArrayRef<Shape> operands, unsigned width) {
  const Shape& a = operands[0];
  const unsigned from = bits_of(instruction.getOperand(0)->getType(), instruction);
  const unsigned to = bits_of(instruction.getType(), instruction);
  switch (instruction.getOpcode()) {
  case Instruction::Add: return sum(a, operands[1]);
  case Instruction::Sub: return sum(a, scaled(operands[1], -1));
  case Instruction::Or:
    if (cast<PossiblyDisjointInst>(instruction).isDisjoint()) return sum(a, operands[1]);
    break;
  case Instruction::GetElementPtr: return address_shape(cast<GetElementPtrInst>(instruction), operands, width);
  case Instruction::ZExt:
  case Instruction::SExt: return extended(a, from, to, width);
  case Instruction::PtrToInt: return from < to && from < 64 ? extended(a, from, to, width) : a;
  case Instruction::Trunc:
  case Instruction::Freeze: return a;
  case Instruction::IntToPtr: return from == to || from == 64 ? a : Shape::varying();
  case Instruction::Select: return a.is_uniform() ? operands[1].join(operands[2]) : Shape::varying();
  default: break;
  }
  const auto* constant = operands.size() == 2 ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
  return constant && constant->getBitWidth() <= 64 ? with_constant(instruction, a, *constant, width) : Shape::varying();
}

uint8_t uniform_zeros(const Instruction& instruction, ArrayRef<Shape> operands) {
  switch (instruction.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Or: return std::min(operands[0].zeros, operands[1].zeros);
  case Instruction::And: return std::max(operands[0].zeros, operands[1].zeros);
  case Instruction::Mul: return std::min(64, operands[0].zeros + operands[1].zeros);
  case Instruction::Shl:
    if (const auto* by = dyn_cast<ConstantInt>(instruction.getOperand(1)))
      return std::min<uint64_t>(64, operands[0].zeros + by->getLimitedValue(64));
    return operands[0].zeros;
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::Trunc: return operands[0].zeros;
  default: return 0;
  }
}

bool any_by_row(ArrayRef<Shape> operands) {
  return any_of(operands, [](const Shape& shape) { return shape.by_row; });
}

std::optional<Shape> likely_with_uniform(const Instruction& instruction, const Shape& a, const Value& other,
                                         unsigned width) {
  const auto* constant = dyn_cast<ConstantInt>(&other);
  // A period of less than two rows would seldom hold a whole row.
  const auto is_long = [&](uint64_t period) { return period >= 2 * static_cast<uint64_t>(std::abs(a.stride)) * width; };
  const Shape same = Shape::strided(a.stride);
  switch (instruction.getOpcode()) {
  case Instruction::ICmp: return Shape::uniform();
  case Instruction::UDiv:
  case Instruction::SDiv:
    return !constant || is_long(constant->getZExtValue()) ? std::optional(Shape::uniform()) : std::nullopt;
  case Instruction::URem:
  case Instruction::SRem: return !constant || is_long(constant->getZExtValue()) ? std::optional(same) : std::nullopt;
  case Instruction::LShr:
  case Instruction::AShr:
    return !constant || is_long(uint64_t{1} << constant->getLimitedValue(63)) ? std::optional(Shape::uniform())
                                                                              : std::nullopt;
  case Instruction::And:
    if (!constant || (constant->getValue().isMask() && is_long(constant->getZExtValue() + 1))) return same;
    if (constant->getValue().isNegatedPowerOf2() && is_long(-constant->getSExtValue())) return Shape::uniform();
    return std::nullopt;
  case Instruction::Xor: return !constant && a.stride == 1 && lane_bits(a, width) ? std::optional(same) : std::nullopt;
  default: return isa<MinMaxIntrinsic>(instruction) ? std::optional(same) : std::nullopt;
  }
}

}  // namespace

Shape Shape::join(const Shape& other) const {
  if (kind == Undefined || other.kind == Undefined) return kind == Undefined ? other : *this;
  Shape result = varying();
  if (kind == Strided && other.kind == Strided && stride == other.stride)
    result = {Strided, stride, wraps || other.wraps, false, std::min(zeros, other.zeros)};
  result.by_row = by_row || other.by_row;
  return result;
}

raw_ostream& operator<<(raw_ostream& out, const Shape& shape) {
  if (shape.kind != Shape::Strided)
    out << (shape.kind == Shape::Varying ? "varying" : "undefined");
  else if (shape.is_uniform())
    out << "uniform";
  else
    out << "stride " << shape.stride << (shape.wraps ? " in the low half" : "");
  return out << (shape.by_row ? ", by row" : "");
}

Shape result_shape(const Instruction& instruction, ArrayRef<Shape> operands, unsigned width) {
  if (any_of(operands, [](const Shape& shape) { return shape.kind == Shape::Undefined; })) return {};
  Shape shape = Shape::varying();
  const unsigned bits = bits_of(instruction.getType(), instruction);
  if (all_of(operands, [](const Shape& operand) { return operand.is_uniform(); })) {
    shape = Shape::uniform(uniform_zeros(instruction, operands));
  } else if (instruction.getType()->isIntOrPtrTy() && bits <= 64 &&
             all_of(operands, [](const Shape& operand) { return operand.kind == Shape::Strided; })) {
    shape = linear_shape(instruction, operands, width);
    if (shape.wraps && bits > 32 && bits < 64) shape = Shape::varying();
    shape.wraps &= bits == 64;
    shape.stride = SignExtend64(shape.stride, bits);
    if (bits < 8 && shape.stride != 0) shape = Shape::varying();
  }
  shape.by_row = any_by_row(operands);
  return shape;
}

std::optional<Shape> likely_shape(const Instruction& instruction, ArrayRef<Shape> operands, unsigned width) {
  const auto testable = [](const Shape& shape) {
    return shape.is_exact() && shape.stride >= -kLargestTestedStride && shape.stride <= kLargestTestedStride;
  };
  if (operands.empty() || !all_of(operands, testable)) return std::nullopt;
  const Type* type = instruction.getOperand(isa<SelectInst>(instruction) ? 1 : 0)->getType();
  if (!type->isIntegerTy(32) && !type->isIntegerTy(64)) return std::nullopt;

  std::optional<Shape> shape;
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  if (const Shape exact = result_shape(instruction, operands, width); exact.wraps) {
    shape = Shape::strided(exact.stride, exact.zeros);
  } else if (isa<SelectInst>(instruction)) {
    if (operands[0].is_uniform()) shape = Shape::strided(std::max(operands[1].stride, operands[2].stride));
  } else if (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::abs) {
    shape = Shape::strided(operands[0].stride);
  } else if (operands.size() >= 2 && operands[1].is_uniform()) {
    shape = likely_with_uniform(instruction, operands[0], *instruction.getOperand(1), width);
  } else if (operands.size() >= 2 && operands[0].is_uniform() &&
             (instruction.isCommutative() || isa<ICmpInst>(instruction))) {
    shape = likely_with_uniform(instruction, operands[1], *instruction.getOperand(0), width);
  }
  if (shape) shape->by_row = any_by_row(operands);
  return shape;
}

}  // namespace heddle::compiler
