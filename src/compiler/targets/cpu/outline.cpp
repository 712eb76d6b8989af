#include "compiler/targets/cpu/outline.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

// In instructions.
constexpr size_t kLeastPart = 120;
constexpr size_t kSmallEnough = 400;
constexpr double kCallCost = 20;

constexpr size_t kPartsWanted = 6;
constexpr unsigned kMostTries = 64;       // In one function. Each takes time in proportion to the part.
constexpr double kLeastWork = 50;         // Of a part, in costs of its call...
constexpr double kLeastRareWork = 6;      // ...or if it seldom runs, as the version for a group's edges does...
constexpr double kLeastCrowdedWork = 15;  // ...or in a function of so many instructions that much is spilled anyway.
constexpr size_t kCrowded = 8000;
constexpr double kFewTrips = 4;            // What a loop of unknown length can be counted on to run.
constexpr double kConditionalShare = 0.3;  // Of the runs of a block that may be skipped.
constexpr uint64_t kRareOdds = 100;
constexpr uint64_t kRegisterBits = 256;

/// The first block is the only entrance.
using Blocks = SmallVector<BasicBlock*>;

using Ranges = DenseMap<const Value*, ConstantRange>;

struct Candidate {
  BasicBlock* entrance;
  const Loop* loop;  ///< If NULL, it is all that the entrance dominates.
  size_t size;
};

bool is_rare(const BasicBlock& block) {
  const BasicBlock* before = block.getSinglePredecessor();
  uint64_t taken = 0, other = 0;
  if (!before || !isa<BranchInst>(before->getTerminator()) ||
      !extractBranchWeights(*before->getTerminator(), taken, other))
    return false;
  if (before->getTerminator()->getSuccessor(0) != &block) std::swap(taken, other);
  return taken * kRareOdds < other;
}

class PartFinder {
 public:
  PartFinder(Function& function, FunctionAnalysisManager& analyses)
      : function_(function),
        dominators_(analyses.getResult<DominatorTreeAnalysis>(function)),
        loops_(analyses.getResult<LoopAnalysis>(function)),
        evolution_(analyses.getResult<ScalarEvolutionAnalysis>(function)) {}

  /// Parts that share no block, and leave about `goal` instructions behind.
  std::vector<Blocks> find(size_t goal) {
    std::vector<Blocks> parts;
    const size_t whole = function_.getInstructionCount();
    size_t rest = whole;
    SmallPtrSet<const BasicBlock*, 32> taken;
    unsigned tries = 0;
    for (const Candidate& candidate : candidates(whole)) {
      if (rest <= goal || tries == kMostTries) break;
      if (candidate.size + kLeastPart > rest || taken.contains(candidate.entrance)) continue;
      ++tries;
      Blocks blocks = blocks_of(candidate);
      if (any_of(blocks, [&](const BasicBlock* block) { return taken.contains(block); }) ||
          !repays_call(blocks, whole > kCrowded ? kLeastCrowdedWork : kLeastWork))
        continue;
      taken.insert_range(blocks);
      rest -= candidate.size;
      parts.push_back(std::move(blocks));
    }
    return parts;
  }

  /// Of the integers that the parts take. The back end needs them to see that an index does not wrap.
  Ranges ranges(ArrayRef<Blocks> parts) const {
    Ranges found;
    for (const Blocks& blocks : parts) {
      SetVector<Value*> inputs, results;
      CodeExtractor(blocks).findInputsOutputs(inputs, results, {});
      for (Value* input : inputs)
        if (input->getType()->isIntegerTy())
          if (const ConstantRange range = evolution_.getSignedRange(evolution_.getSCEV(input));
              !range.isFullSet() && !range.isEmptySet())
            found.try_emplace(input, range);
    }
    return found;
  }

 private:
  /// Those that come nearest to halving the function are first.
  std::vector<Candidate> candidates(size_t whole) const {
    std::vector<Candidate> found;
    DenseMap<const DomTreeNode*, size_t> dominated;
    DenseMap<const Loop*, size_t> inside;
    for (const DomTreeNode* node : post_order(dominators_.getRootNode())) {
      BasicBlock* block = node->getBlock();
      const size_t own = block->size(), size = dominated[node] += own;
      dominated[node->getIDom()] += size;
      const Loop* innermost = loops_.getLoopFor(block);
      for (const Loop* loop = innermost; loop; loop = loop->getParentLoop()) inside[loop] += own;
      if (loops_.isLoopHeader(block))
        found.push_back({block, innermost, inside[innermost]});
      else if (block->getSinglePredecessor())
        found.push_back({block, nullptr, size});
    }
    llvm::erase_if(found, [](const Candidate& each) { return each.size < kLeastPart; });
    sort(found, [&](const Candidate& a, const Candidate& b) {
      return AbsoluteDifference(a.size, whole / 2) < AbsoluteDifference(b.size, whole / 2);
    });
    return found;
  }

  Blocks blocks_of(const Candidate& candidate) const {
    if (candidate.loop) return Blocks(candidate.loop->getBlocks());
    Blocks blocks;
    dominators_.getDescendants(candidate.entrance, blocks);
    return blocks;
  }

  double registers(const Value& value) const {
    return static_cast<double>(divideCeil(function_.getDataLayout().getTypeSizeInBits(value.getType()), kRegisterBits));
  }

  double work_of(const BasicBlock& block) const {
    double work = 0;
    for (const Instruction& each : block)
      if (!isa<PHINode, GetElementPtrInst>(each)) work += each.getType()->isVectorTy() ? registers(each) : 1;
    return work;
  }

  /// How often a block of the part runs for each call, at a low guess. `last` ends the part's main path.
  double runs(const BasicBlock& block, const BasicBlock& entrance, const BasicBlock& last) const {
    double result = 1;
    const BasicBlock* at = &block;
    for (const Loop* loop = loops_.getLoopFor(at); loop && dominators_.dominates(&entrance, loop->getHeader());
         loop = loop->getParentLoop()) {
      const unsigned trips = evolution_.getSmallConstantTripCount(loop);
      const BasicBlock* latch = loop->getLoopLatch();
      result *= (trips ? trips : kFewTrips) * (latch && dominators_.dominates(at, latch) ? 1 : kConditionalShare);
      at = loop->getHeader();
    }
    return dominators_.dominates(at, &last) ? result : result * kConditionalShare;
  }

  bool repays_call(const Blocks& blocks, double least_work) const {
    const SmallPtrSet<const BasicBlock*, 32> members(llvm::from_range, blocks);
    const auto is_outside = [&](const Value* value) {
      const auto* instruction = dyn_cast<Instruction>(value);
      return instruction ? !members.contains(instruction->getParent()) : isa<Argument>(value);
    };
    BasicBlock* last = nullptr;
    SmallPtrSet<const Value*, 32> inputs;
    double call = kCallCost;
    for (BasicBlock* block : blocks) {
      if (isa<ReturnInst>(block->getTerminator())) return false;
      if (any_of(successors(block), [&](const BasicBlock* next) { return !members.contains(next); }))
        last = last ? dominators_.findNearestCommonDominator(last, block) : block;
      for (const Instruction& instruction : *block) {
        if (any_of(instruction.users(), is_outside)) call += 2 * registers(instruction);
        for (const Value* operand : instruction.operand_values())
          if (is_outside(operand) && inputs.insert(operand).second) call += registers(*operand);
      }
    }
    if (!last) return false;
    double work = 0;
    for (const BasicBlock* block : blocks) work += work_of(*block) * runs(*block, *blocks[0], *last);
    return work >= call * (is_rare(*blocks[0]) ? kLeastRareWork : least_work);
  }

  Function& function_;
  DominatorTree& dominators_;
  LoopInfo& loops_;
  ScalarEvolution& evolution_;
};

/// LLVM stores a result where it is computed, which may be in each round of a loop.
void store_results_last(Function& part, unsigned inputs) {
  IRBuilder<> builder(part.getContext());
  SmallVector<AllocaInst*> variables;
  for (Argument& result : drop_begin(part.args(), inputs)) {
    Type* type = cast<StoreInst>(result.user_back())->getValueOperand()->getType();
    builder.SetInsertPoint(part.getEntryBlock().begin());
    result.replaceAllUsesWith(variables.emplace_back(builder.CreateAlloca(type)));
    for (BasicBlock& block : part) {
      if (!isa<ReturnInst>(block.getTerminator())) continue;
      builder.SetInsertPoint(block.getTerminator());
      builder.CreateStore(builder.CreateLoad(type, variables.back()), &result);
    }
  }
  DominatorTree dominators(part);
  PromoteMemToReg(variables, dominators);
}

/// NULL if LLVM cannot.
Function* outline(const Blocks& blocks, const Ranges& ranges, const CodeExtractorAnalysisCache& cache) {
  SetVector<Value*> inputs, results;
  Function* part = CodeExtractor(blocks).extractCodeRegion(cache, inputs, results);
  if (!part) return nullptr;
  for (const auto [input, argument] : zip(inputs, part->args()))
    if (const auto known = ranges.find(input); known != ranges.end())
      argument.addAttr(Attribute::get(part->getContext(), Attribute::Range, known->second));
  store_results_last(*part, inputs.size());
  return part;
}

}  // namespace

void outline_parts(Module& module, Optimiser& optimiser) {
  const size_t goal = std::max(kSmallEnough, module.getInstructionCount() / kPartsWanted);
  for (Function* whole : SmallVector<Function*>(make_pointer_range(module))) {
    unsigned number = 0;
    for (SmallVector<Function*> pending{whole}; !pending.empty();) {
      Function& function = *pending.pop_back_val();
      const size_t size = function.getInstructionCount();
      if (function.getSubprogram() || size <= goal) continue;
      PartFinder finder(function, optimiser.fresh_analyses());
      const std::vector<Blocks> parts = finder.find(goal);
      const Ranges ranges = finder.ranges(parts);
      optimiser.fresh_analyses();
      const CodeExtractorAnalysisCache cache(function);
      for (const Blocks& blocks : parts)
        if (Function* part = outline(blocks, ranges, cache)) {
          // Profilers show this name.
          part->setName(whole->getName() + ".part" + Twine(++number));
          // With the stores of many results it may be no smaller, and could be cut in the same place for ever.
          if (part->getInstructionCount() < size) pending.push_back(part);
        }
    }
  }
}

}  // namespace heddle::compiler
