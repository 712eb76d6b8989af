#include "compiler/vectorize/analysis/run_counts.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
constexpr double kDoublings = 10;  // Rounds of a loop that doubles or halves its counter, as over a group.
constexpr unsigned kDeepestExpression = 12;

class Estimator {
 public:
  Estimator(ScalarEvolution& evolution, const protocol::LaunchClass& launch, uint64_t items, uint64_t integer)
      : evolution_(evolution),
        items_(static_cast<double>(items)),
        integer_(static_cast<double>(integer)),
        group_(static_cast<double>(launch.local_size[0]) * launch.local_size[1] * launch.local_size[2]) {}

  /// For one work-item, with the loops around it.
  double rounds(const Loop* loop) {
    if (!loop) return 1;
    // Until it is known, a bound that depends on the loop itself is none.
    if (const auto [known, is_new] = rounds_.try_emplace(loop, kUnbounded); !is_new) return known->second;
    const double total = own_rounds(*loop) * rounds(loop->getParentLoop());
    return rounds_[loop] = total;
  }

  uint64_t arguments() const { return arguments_; }

 private:
  double own_rounds(const Loop& loop) {
    const unsigned most = evolution_.getSmallConstantMaxTripCount(&loop);
    double least = most ? most : kUnbounded;
    SmallVector<BasicBlock*> exiting;
    loop.getExitingBlocks(exiting);
    for (const BasicBlock* block : exiting)
      if (const auto* branch = dyn_cast<BranchInst>(block->getTerminator()))
        if (const auto* test = dyn_cast<ICmpInst>(branch->getCondition()))
          for (const unsigned side : {0, 1})
            least = std::min(least, rounds_until(test->getOperand(side), test->getOperand(1 - side), loop));
    return least;
  }

  double rounds_until(Value* counter, Value* end, const Loop& loop) {
    if (!counter->getType()->isIntegerTy()) return kUnbounded;
    while (isa<ZExtInst, SExtInst, TruncInst>(counter)) counter = cast<Instruction>(counter)->getOperand(0);
    if (const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution_.getSCEV(counter)); walk && walk->getLoop() == &loop) {
      const SCEV* last = evolution_.getTruncateOrSignExtend(evolution_.getSCEV(end), walk->getType());
      // Where both ends move with the work-item, their distance is small. Elsewhere the larger end bounds it.
      const double distance = std::min(magnitude(evolution_.getMinusSCEV(last, walk->getStart())),
                                       std::max(magnitude(last), magnitude(walk->getStart())));
      return std::max(1.0, distance / least_step(walk->getStepRecurrence(evolution_)));
    }
    const auto* phi = dyn_cast<PHINode>(isa<BinaryOperator>(counter) ? cast<User>(counter)->getOperand(0) : counter);
    BinaryOperator* next = nullptr;
    Value *start = nullptr, *step = nullptr;
    const bool scales = phi && phi->getParent() == loop.getHeader() && matchSimpleRecurrence(phi, next, start, step) &&
                        (next->isShift() || next->getOpcode() == Instruction::Mul || next->isIntDivRem());
    return scales ? kDoublings : kUnbounded;
  }

  double least_step(const SCEV* step) const {
    if (const auto* cast = dyn_cast<SCEVCastExpr>(step)) return least_step(cast->getOperand());
    if (const auto* constant = dyn_cast<SCEVConstant>(step))
      return std::max(1.0, constant->getAPInt().abs().roundToDouble());
    if (const auto* product = dyn_cast<SCEVMulExpr>(step)) {
      double result = 1;
      for (const SCEV* factor : product->operands()) result *= least_step(factor);
      return result;
    }
    const auto* unknown = dyn_cast<SCEVUnknown>(step);
    const auto primitive = unknown ? called_primitive(*unknown->getValue()) : std::nullopt;
    if (primitive == Primitive::GlobalSize) return items_;
    return primitive == Primitive::NumGroups && group_ > 0 ? groups() : 1;
  }

  double groups() const { return std::max(1.0, items_ / std::max(1.0, group_)); }

  double magnitude(const SCEV* value, unsigned depth = 0) {
    if (const auto* constant = dyn_cast<SCEVConstant>(value)) return constant->getAPInt().abs().roundToDouble();
    if (depth > kDeepestExpression || value->getExpressionSize() > 4 * kDeepestExpression) return kUnbounded;
    const auto part = [&](unsigned index) { return magnitude(value->operands()[index], depth + 1); };
    const auto fold = [&](auto combine) {
      double result = part(0);
      for (unsigned index = 1; index < value->operands().size(); ++index) result = combine(result, part(index));
      return result;
    };
    const double by_range = evolution_.getUnsignedRangeMax(value).roundToDouble();
    if (const auto* unknown = dyn_cast<SCEVUnknown>(value)) return std::min(by_range, magnitude(*unknown->getValue()));
    if (const auto* walk = dyn_cast<SCEVAddRecExpr>(value))
      return std::min(by_range, part(0) + part(1) * rounds(walk->getLoop()));
    if (isa<SCEVMulExpr>(value)) return std::min(by_range, fold(std::multiplies()));
    if (isa<SCEVUDivExpr>(value)) return std::min(by_range, part(0) / least_step(value->operands()[1]));
    if (isa<SCEVUMinExpr, SCEVSMinExpr>(value)) return fold([](double a, double b) { return std::min(a, b); });
    return value->operands().empty() ? by_range : std::min(by_range, fold(std::plus()));
  }

  double magnitude(const Value& value) {
    if (const auto* argument = dyn_cast<Argument>(&value)) {
      arguments_ |= uint64_t{1} << argument->getArgNo() % 64;
      return integer_;
    }
    const auto primitive = called_primitive(value);
    if (primitive == Primitive::GroupId || primitive == Primitive::NumGroups) return groups();
    if (primitive && is_per_dimension(*primitive)) return items_;
    const auto* part = dyn_cast<Instruction>(&value);
    if (part &&
        (isa<FreezeInst, CastInst>(part) || part->getOpcode() == Instruction::SDiv ||
         part->getOpcode() == Instruction::AShr) &&
        part->getOperand(0)->getType()->isIntegerTy())
      return magnitude(*part->getOperand(0));
    return kUnbounded;
  }

  ScalarEvolution& evolution_;
  double items_, integer_, group_;
  uint64_t arguments_ = 0;
  DenseMap<const Loop*, double> rounds_;
};

}  // namespace

Runs count_runs(const Function& kernel, const LoopInfo& loops, ScalarEvolution& evolution,
                const protocol::LaunchClass& launch, uint64_t items, uint64_t integer) {
  ReversePostOrderTraversal order(&kernel);
  if (containsIrreducibleCFG<const BasicBlock*>(order, loops)) return {kUnbounded};
  for (const Function& callee : *kernel.getParent()) {
    SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
    if (&callee != &kernel && !callee.isDeclaration()) FindFunctionBackedges(callee, back_edges);
    if (!back_edges.empty()) return {kUnbounded};
  }
  Estimator estimator(evolution, launch, items, integer);
  double runs = 0;
  for (const BasicBlock& block : kernel)
    runs += static_cast<double>(block.size()) * estimator.rounds(loops.getLoopFor(&block));
  return {runs * static_cast<double>(items) / kernel.getInstructionCount(), estimator.arguments()};
}

}  // namespace heddle::compiler
