#include "compiler/passes/unroll.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

// Limits on the unrolled size, in instructions.
constexpr uint64_t kPlain = 100;
constexpr uint64_t kWithBarrier = 200;
constexpr uint64_t kWithPrivateArray = 1200;
constexpr uint64_t kAskedFor = 4000;
constexpr uint64_t kLargestRegisterArray = 128;  // Bytes.
constexpr unsigned kMostDimensions = 3;

/// Whether unrolling, of this loop and those around it, could make the index constant.
bool follows_counters(Value* value, unsigned depth, ScalarEvolution& evolution) {
  if (isa<Constant, AllocaInst>(value)) return true;
  if (isa<PHINode>(value)) return isa<SCEVAddRecExpr>(evolution.getSCEV(value));
  auto* instruction = dyn_cast<Instruction>(value);
  const auto* table =
      isa<LoadInst>(value) ? dyn_cast<GlobalVariable>(getUnderlyingObject(instruction->getOperand(0))) : nullptr;
  return instruction && depth > 0 &&
         (isa<BinaryOperator, CastInst, GetElementPtrInst>(instruction) || (table && table->isConstant())) &&
         all_of(instruction->operands(),
                [&](Value* operand) { return follows_counters(operand, depth - 1, evolution); });
}

bool indexes_small_array(Instruction& instruction, const Loop& loop, ScalarEvolution& evolution) {
  Value* pointer = getLoadStorePointerOperand(&instruction);
  const auto* array = pointer ? dyn_cast<AllocaInst>(getUnderlyingObject(pointer)) : nullptr;
  if (!array || loop.isLoopInvariant(pointer) || !follows_counters(pointer, 8, evolution)) return false;
  const auto size = array->getAllocationSize(array->getDataLayout());
  Type* type = getLoadStoreType(&instruction);
  return size && *size <= kLargestRegisterArray * (type->isVectorTy() ? 16 : type->getScalarSizeInBits() > 32 ? 2 : 1);
}

bool indexes_small_array(const Loop& loop, ScalarEvolution& evolution) {
  return any_of(loop.blocks(), [&](BasicBlock* block) {
    return any_of(*block, [&](Instruction& each) { return indexes_small_array(each, loop, evolution); });
  });
}

bool worth_unrolling(Loop& loop, uint64_t trips, ScalarEvolution& evolution) {
  if (trips == 0 || findOptionMDForLoop(&loop, "llvm.loop.unroll.disable") || !loop.isSafeToClone()) return false;
  uint64_t size = 0, limit = kPlain;
  bool barrier_repeats = false;
  const auto runs_once = [&](const BasicBlock& block) {
    return none_of(loop, [&](const Loop* inner) { return inner->contains(&block); });
  };
  for (const StringRef hint : {"llvm.loop.unroll.enable", "llvm.loop.unroll.full", "llvm.loop.unroll.count"})
    if (findOptionMDForLoop(&loop, hint)) limit = kAskedFor;
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block) {
      size += !isa<PHINode, GetElementPtrInst, BranchInst, CastInst>(instruction);
      if (called_primitive(instruction) == Primitive::Barrier)
        limit = std::max(limit, kWithBarrier), barrier_repeats |= !runs_once(*block);
      else if (indexes_small_array(instruction, loop, evolution))
        limit = std::max(limit, kWithPrivateArray);
    }
  // Each copy of the inner loop could be unrolled in turn, and each barrier is a region to compile.
  if (barrier_repeats && limit < kWithPrivateArray) return trips == 1;
  return trips == 1 || size * trips <= limit;
}

}  // namespace

bool unroll_loops(Function& function, Optimiser& optimiser, function_ref<unsigned(Loop&, ScalarEvolution&)> count_for) {
  FunctionAnalysisManager& analyses = optimiser.fresh_analyses();
  auto& loops = analyses.getResult<LoopAnalysis>(function);
  if (loops.empty()) return false;
  auto& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  auto& dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  auto& assumptions = analyses.getResult<AssumptionAnalysis>(function);
  for (Loop* loop : SmallVector<Loop*>(loops.begin(), loops.end())) {
    simplifyLoop(loop, &dominators, &loops, &evolution, &assumptions, nullptr, false);
  }
  for (Loop* loop : loops) formLCSSARecursively(*loop, dominators, &loops, &evolution);

  bool changed = false;
  OptimizationRemarkEmitter remarks(&function);
  const auto outer_first = loops.getLoopsInPreorder();
  for (Loop* loop : reverse(outer_first)) {
    UnrollLoopOptions options{};
    options.Count = count_for(*loop, evolution);
    if (options.Count == 0) continue;
    options.Runtime = options.Count != evolution.getSmallConstantMaxTripCount(loop);
    options.AllowExpensiveTripCount = true;
    changed |=
        UnrollLoop(loop, options, &loops, &evolution, &dominators, &assumptions,
                   &analyses.getResult<TargetIRAnalysis>(function), &remarks, true) != LoopUnrollResult::Unmodified;
  }
  optimiser.fresh_analyses();
  return changed;
}

bool unroll_small_loops(Function& function, Optimiser& optimiser) {
  return unroll_loops(function, optimiser, [](Loop& loop, ScalarEvolution& evolution) {
    unsigned trips = evolution.getSmallConstantTripCount(&loop);
    // A loop over the dimensions that may stop early would keep its arrays in memory.
    if (const unsigned most = evolution.getSmallConstantMaxTripCount(&loop);
        trips == 0 && most <= kMostDimensions && indexes_small_array(loop, evolution))
      trips = most;
    return worth_unrolling(loop, trips, evolution) ? trips : 0;
  });
}

}  // namespace heddle::compiler
