#include "compiler/analysis/steps.h"

#include <cmath>

#include "compiler/analysis/linear_address.h"
#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr double kFar = 1 << 20;
constexpr unsigned kDeepest = 200;

}  // namespace

double Steps::of(Value* value, unsigned depth) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || depth > kDeepest) return 0;
  // The zero also stands for a loop's own counter, while its phi is being worked out.
  if (const auto [known, added] = steps_.try_emplace(value, 0); !added) return known->second;
  const double step = std::min(compute(*instruction, depth + 1), kFar);
  return steps_[value] = step;
}

double Steps::compute(Instruction& instruction, unsigned depth) {
  if (const auto primitive = called_primitive(instruction);
      primitive == Primitive::GlobalId || primitive == Primitive::LocalId) {
    const auto* asked = dyn_cast<ConstantInt>(instruction.getOperand(0));
    return !asked || asked->equalsInt(dimension_) ? 1 : 0;
  }
  if (guess_ == kSmooth && isa<LoadInst>(instruction)) return 0;
  double largest = 0;
  if (isa<GetElementPtrInst>(instruction)) {
    const LinearAddress address(&instruction);
    for (const LinearAddress::Term& term : address.terms)
      largest = std::max(largest, of(term.index, depth) * std::abs(static_cast<double>(term.scale)));
    return std::max(largest, of(address.root, depth));
  }
  for (Value* operand : instruction.operands())
    if (!operand->getType()->isIntegerTy(1)) largest = std::max(largest, of(operand, depth));
  if (largest == 0) return 0;
  if (guess_ == kScattered && isa<LoadInst, FPToSIInst, FPToUIInst>(instruction)) return largest * kFar;
  const bool shifts = instruction.getOpcode() == Instruction::Shl;
  if (!shifts && instruction.getOpcode() != Instruction::Mul) return largest;
  const auto* factor = dyn_cast<ConstantInt>(instruction.getOperand(1));
  if (!factor) return kFar;
  const double by = factor->getValue().signedRoundToDouble();
  return largest * (shifts ? std::exp2(by) : std::abs(by));
}

}  // namespace heddle::compiler
