#include "compiler/targets/gpu/unroll.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/analysis/steps.h"
#include "compiler/base/primitives.h"

namespace heddle::compiler::gpu {
using namespace llvm;
namespace {

constexpr uint64_t kFullUnrollInstructions = 1500;
constexpr uint64_t kFullUnrollInstructionsWithArrays = 8000;
constexpr uint64_t kMostInstructions = 20'000;
constexpr uint64_t kPartialUnrollInstructions = 60;
constexpr unsigned kPartialUnrollCount = 4;
constexpr uint64_t kDeepUnrollInstructions = 600;
constexpr unsigned kDeepUnrollCount = 16;
constexpr unsigned kMostUncertainTrips = 16;
constexpr unsigned kLongLoopTrips = 64;
constexpr unsigned kWidestLoadBytes = 16;
/// A round with this many hides the loop's cost, and the back end takes time to compare each with all the others.
constexpr unsigned kManyLookUps = 8;

uint64_t size_of(const Loop& loop) {
  uint64_t size = 0;
  for (const BasicBlock* block : loop.blocks()) size += block->size();
  return size;
}

/// Unrolling such a loop may move the array from memory to registers.
bool indexes_private_array(const Loop& loop) {
  return any_of(loop.blocks(), [](const BasicBlock* block) {
    return any_of(*block, [](const Instruction& instruction) {
      return isa<GetElementPtrInst>(instruction) && isa<AllocaInst>(getUnderlyingObject(&instruction));
    });
  });
}

/// The loads whose addresses come from other loads in the loop, as a cipher's tables have.
unsigned count_look_ups(const Loop& loop) {
  SetVector<const Value*> loaded;
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block)
      if (isa<LoadInst>(instruction)) loaded.insert(&instruction);
  for (size_t next = 0; next < loaded.size(); ++next)
    for (const User* user : loaded[next]->users())
      if (loop.contains(cast<Instruction>(user))) loaded.insert(user);
  return count_if(loaded, [&](const Value* value) {
    return isa<LoadInst>(value) && loaded.contains(cast<LoadInst>(value)->getPointerOperand());
  });
}

/// The values that can differ between work-items, as far as data flow shows.
SetVector<const Value*> individual_values(const Function& function) {
  SetVector<const Value*> values;
  for (const Instruction& instruction : instructions(function))
    if (const auto primitive = called_primitive(instruction);
        primitive == Primitive::GlobalId || primitive == Primitive::LocalId)
      values.insert(&instruction);
  for (size_t next = 0; next < values.size(); ++next) values.insert_range(values[next]->users());
  return values;
}

/// If each work-item reads along a row of its own, the size of the smallest element, and otherwise 0. Each such load
/// touches a cache line for every thread, so few wide ones are far cheaper.
uint64_t walked_element_bytes(const Loop& loop, ScalarEvolution& evolution, Steps& steps) {
  uint64_t smallest = 0;
  for (Instruction& instruction : *loop.getHeader()) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (!load || steps.of(load->getPointerOperand()) < kWidestLoadBytes) continue;
    const uint64_t size = load->getDataLayout().getTypeStoreSize(load->getType());
    const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load->getPointerOperand()));
    if (walk && walk->getLoop() == &loop && isPowerOf2_64(size) &&
        walk->getStepRecurrence(evolution) == evolution.getConstant(APInt(64, size)))
      smallest = smallest ? std::min(smallest, size) : size;
  }
  return smallest;
}

bool has_pragma(const Loop& loop) { return hasUnrollTransformation(&loop) != TM_Unspecified; }

void request(Loop& loop, unsigned count) { addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", count); }

/// LLVM runs the left-over iterations first, which spoils the alignment of the rest, unless some phi of the loop starts
/// at a constant. This adds one that nothing uses.
void prefer_epilogue(Loop& loop) {
  IRBuilder<> builder(&loop.getHeader()->front());
  PHINode* phi = builder.CreatePHI(builder.getInt1Ty(), 2);
  for (BasicBlock* from : predecessors(loop.getHeader())) phi->addIncoming(builder.getInt1(loop.contains(from)), from);
}

unsigned deep_count(Loop& loop, ScalarEvolution& evolution, Steps& steps, const SetVector<const Value*>& individual) {
  if (individual.contains(loop.getHeader()->getTerminator()) && can_predicate_rounds(loop, evolution)) {
    addStringMetadataToLoop(&loop, kPredicateRounds, 1);
    return 0;
  }
  const bool is_counted = evolution.hasLoopInvariantBackedgeTakenCount(&loop);
  unsigned count = is_counted ? kDeepUnrollCount : kDeepUnrollCount / 2;
  // A row of uneven length is best read in single wide loads, which leave the shortest remainder.
  if (const uint64_t element = walked_element_bytes(loop, evolution, steps);
      element != 0 && individual.contains(loop.getHeader()->getTerminator()))
    count = std::max<unsigned>(kPartialUnrollCount, kWidestLoadBytes / element);
  while (count * size_of(loop) > kDeepUnrollInstructions) count /= 2;
  if (count < 2) return 0;
  if (is_counted) prefer_epilogue(loop);
  return count;
}

/// Marks the innermost loops that `choose` gives a count for, unrolls them, and returns whether there were any.
bool unroll_inner(Function& function, Optimiser& optimiser, function_ref<unsigned(Loop&, ScalarEvolution&)> choose) {
  FunctionAnalysisManager& analyses = optimiser.fresh_analyses();
  const LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  if (loops.empty() || function.getInstructionCount() > kMostInstructions) return false;
  bool any = false;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost() || has_pragma(*loop)) continue;
    const unsigned count = choose(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function));
    if (count != 0) request(*loop, count);
    any |= count != 0;
  }
  if (any)
    optimiser.run(function,
                  "loop-unroll<O1;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>,simplifycfg,sroa<"
                  "modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>");
  return any;
}

}  // namespace

bool can_predicate_rounds(const Loop& loop, ScalarEvolution& evolution) {
  if (loop.getNumBlocks() > 1 || size_of(loop) * kDeepUnrollCount > kDeepUnrollInstructions ||
      !evolution.hasLoopInvariantBackedgeTakenCount(&loop))
    return false;
  const auto is_plain_load = [](const Instruction& instruction) {
    const auto* load = dyn_cast<LoadInst>(&instruction);
    return load && load->isSimple() && load->hasMetadata(LLVMContext::MD_invariant_load) &&
           !load->getType()->isVectorTy() && is_contained({32U, 64U}, load->getType()->getScalarSizeInBits()) &&
           load->getAlign() >= load->getType()->getScalarSizeInBits() / 8;
  };
  const auto can_run_on = [&](const Instruction& each) {
    return isa<PHINode, BranchInst>(each) || is_plain_load(each) ||
           (!each.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&each));
  };
  return any_of(*loop.getHeader(), is_plain_load) && all_of(*loop.getHeader(), can_run_on);
}

void unroll_loops(Function& function, Unrolling depth, Optimiser& optimiser) {
  const auto fully = [&](Loop& loop, ScalarEvolution& evolution) -> unsigned {
    const bool has_arrays = indexes_private_array(loop);
    if (!has_arrays && depth != Unrolling::Deep && count_look_ups(loop) >= kManyLookUps) return 0;
    unsigned trips = evolution.getSmallConstantTripCount(&loop);
    if (const unsigned most = evolution.getSmallConstantMaxTripCount(&loop); has_arrays && most <= kMostUncertainTrips)
      trips = most;
    return trips * size_of(loop) <= (has_arrays ? kFullUnrollInstructionsWithArrays : kFullUnrollInstructions) ? trips
                                                                                                               : 0;
  };
  for (int level = 0; level < 3 && unroll_inner(function, optimiser, fully);) ++level;

  const SetVector<const Value*> individual = individual_values(function);
  Steps steps(0);
  unroll_inner(function, optimiser, [&](Loop& loop, ScalarEvolution& evolution) -> unsigned {
    if (depth == Unrolling::Deep) return deep_count(loop, evolution, steps, individual);
    if (loop.getNumBlocks() > 1 || size_of(loop) > kPartialUnrollInstructions) return 0;
    if (!evolution.hasLoopInvariantBackedgeTakenCount(&loop)) return kPartialUnrollCount;
    const uint64_t element = walked_element_bytes(loop, evolution, steps);
    // A warp would run the longest main part and then the longest remainder.
    const bool waits_for_loads = element == 1 || (element != 0 && depth == Unrolling::FewThreads);
    if (individual.contains(loop.getHeader()->getTerminator()) && !waits_for_loads) return 0;
    prefer_epilogue(loop);
    unsigned count =
        element == 0 ? kPartialUnrollCount : std::max<unsigned>(kPartialUnrollCount, kWidestLoadBytes / element);
    const unsigned trips = evolution.getSmallConstantTripCount(&loop);
    const unsigned most = depth == Unrolling::Usual ? 0 : trips >= kLongLoopTrips && element == 0 ? 16 : 8;
    const uint64_t room = most > 8 ? kDeepUnrollInstructions : kPartialUnrollCount * kPartialUnrollInstructions;
    while (2 * count <= most && 2 * count * size_of(loop) <= room) count *= 2;
    return count;
  });
}

}  // namespace heddle::compiler::gpu
