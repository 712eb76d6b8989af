#include "compiler/vectorize/transposition.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/primitives.h"
#include "compiler/vectorize/addresses.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr double kFar = 1 << 20;
constexpr unsigned kDeepest = 200;

/// Guesses how far a value moves from one work-item to its neighbour in a dimension. Only speed depends on it.
class Steps {
 public:
  explicit Steps(unsigned dimension) : dimension_(dimension) {}

  double of(Value* value, unsigned depth = 0) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || depth > kDeepest) return 0;
    // The zero also stands for a loop's own counter, while its phi is being worked out.
    if (const auto [known, added] = steps_.try_emplace(value, 0); !added) return known->second;
    const double step = std::min(compute(*instruction, depth + 1), kFar);
    return steps_[value] = step;
  }

 private:
  double compute(Instruction& instruction, unsigned depth) {
    if (const auto primitive = called_primitive(instruction); primitive && *primitive <= Primitive::LocalId) {
      const auto* asked = dyn_cast<ConstantInt>(instruction.getOperand(0));
      return !asked || asked->equalsInt(dimension_) ? 1 : 0;
    }
    double largest = 0;
    if (isa<GetElementPtrInst>(instruction)) {
      const LinearAddress address(&instruction);
      for (const LinearAddress::Term& term : address.terms)
        largest = std::max(largest, of(term.index, depth) * std::abs(static_cast<double>(term.scale)));
      return std::max(largest, of(address.root, depth));
    }
    for (Value* operand : instruction.operands())
      if (!operand->getType()->isIntegerTy(1)) largest = std::max(largest, of(operand, depth));
    if (largest == 0 || isa<LoadInst, FPToSIInst, FPToUIInst>(instruction)) return largest * kFar;
    const bool shifts = instruction.getOpcode() == Instruction::Shl;
    if (!shifts && instruction.getOpcode() != Instruction::Mul) return largest;
    const auto* factor = dyn_cast<ConstantInt>(instruction.getOperand(1));
    if (!factor) return kFar;
    const double by = factor->getValue().signedRoundToDouble();
    return largest * (shifts ? std::exp2(by) : std::abs(by));
  }

  unsigned dimension_;
  DenseMap<const Value*, double> steps_;
};

double cost_along(unsigned dimension, Function& kernel, const LoopInfo& loops) {
  Steps steps(dimension);
  double total = 0;
  for (Instruction& access : instructions(kernel)) {
    Value* pointer = getLoadStorePointerOperand(&access);
    if (!pointer) continue;
    const double step = steps.of(pointer);
    const double cost = step == 0 ? 0.25 : step <= 16 ? 1 : step <= 64 ? 4 : 10;
    total += cost * std::pow(16.0, loops.getLoopDepth(access.getParent()));
  }
  return total;
}

}  // namespace

bool is_better_transposed(const PreparedKernel& kernel) {
  const protocol::LaunchClass& launch = kernel.launch;
  const uint64_t height = launch.local_size[1] ? launch.local_size[1] : launch.global_size[1];
  // Sub-groups, checked mode's reports and the host's services all know which dimension is first.
  if (launch.dimensions < 2 || (height != 0 && height < 4) || kernel.info.uses_sub_groups || launch.checked ||
      kernel.info.enqueues_kernels || kernel.info.uses_printf)
    return false;
  const DominatorTree dominators(*kernel.function);
  const LoopInfo loops(dominators);
  return 2 * cost_along(1, *kernel.function, loops) < cost_along(0, *kernel.function, loops);
}

protocol::LaunchClass transposed(protocol::LaunchClass launch) {
  std::swap(launch.local_size[0], launch.local_size[1]);
  std::swap(launch.global_size[0], launch.global_size[1]);
  launch.row_multiple = launch.local_size[0] ? launch.local_size[0] & -launch.local_size[0] : 1;
  return launch;
}

}  // namespace heddle::compiler
