#include "compiler/passes/first_round.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/LoopPeel.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

// In instructions. The body is compiled twice, and in a larger one the addresses are a small part of the time.
constexpr size_t kLargestBody = 3000;

bool starts_at_id(const PHINode& counter) {
  return any_of(counter.incoming_values(),
                [](const Value* each) { return called_primitive(*each) == Primitive::GlobalId; });
}

/// Whether the counter starts at the work-item's id, and in some rounds moves on by the range's size.
bool wraps_around_range(PHINode& counter, ScalarEvolution& evolution) {
  return starts_at_id(counter) && !isa<SCEVAddRecExpr>(evolution.getSCEV(&counter)) &&
         any_of(counter.users(), [](const User* user) {
           return isa<AddOperator>(user) && any_of(user->operands(), [](const Value* step) {
                    return called_primitive(*step) == Primitive::GlobalSize;
                  });
         });
}

bool worth_peeling(const Loop& loop, ScalarEvolution& evolution) {
  if (!canPeel(&loop) || !loop.isSafeToClone() ||
      none_of(loop.getHeader()->phis(), [&](PHINode& phi) { return wraps_around_range(phi, evolution); }))
    return false;
  size_t size = 0;
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block) {
      if (called_primitive(instruction) == Primitive::Barrier || exchanges_in_sub_group(instruction)) return false;
      ++size;
    }
  return size <= kLargestBody;
}

}  // namespace

bool peel_first_round(Function& kernel, Optimiser& optimiser) {
  if (none_of(instructions(kernel), [](const Value& each) { return called_primitive(each) == Primitive::GlobalSize; }))
    return false;
  FunctionAnalysisManager& analyses = optimiser.fresh_analyses();
  auto& loops = analyses.getResult<LoopAnalysis>(kernel);
  auto& evolution = analyses.getResult<ScalarEvolutionAnalysis>(kernel);
  auto& dominators = analyses.getResult<DominatorTreeAnalysis>(kernel);
  auto& assumptions = analyses.getResult<AssumptionAnalysis>(kernel);
  bool changed = false;
  for (Loop* loop : SmallVector<Loop*>(loops.begin(), loops.end())) {
    if (count_if(loop->getHeader()->phis(), starts_at_id) < 2) continue;
    simplifyLoop(loop, &dominators, &loops, &evolution, &assumptions, nullptr, false);
    if (!worth_peeling(*loop, evolution)) continue;
    formLCSSARecursively(*loop, dominators, &loops, &evolution);
    ValueToValueMapTy copies;
    peelLoop(loop, 1, /*PeelLast=*/false, &loops, &evolution, dominators, &assumptions, /*PreserveLCSSA=*/true, copies);
    changed = true;
    break;
  }
  optimiser.fresh_analyses();
  return changed;
}

}  // namespace heddle::compiler
