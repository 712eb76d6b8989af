#include "compiler/vectorize/rewrite/rounds.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/analysis/steps.h"
#include "compiler/base/marks.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/analysis/cost_table.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr uint64_t kFarBytes = 2048;  // Prefetchers follow no longer stride.

/// The blocks from a branch that every work-item takes to the place where they all meet again, with the loop inside.
struct Span {
  Loop* loop;
  BasicBlock *first, *after;
  SmallSetVector<BasicBlock*, 8> blocks;  ///< Without those two.
};

bool strides_far(Loop& loop, ScalarEvolution& evolution) {
  Steps steps(0);
  for (BasicBlock* block : loop.blocks())
    for (Instruction& access : *block) {
      Value* pointer = getLoadStorePointerOperand(&access);
      if (!pointer || tagged_space(access) != kGlobal) continue;
      if (const double step = steps.of(pointer); step == 0 || step > cost::kLongestDenseStride) continue;
      if (SCEVExprContains(evolution.getSCEV(pointer), [&](const SCEV* part) {
            const auto* walk = dyn_cast<SCEVAddRecExpr>(part);
            if (!walk || walk->getLoop() != &loop) return false;
            const auto* stride = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution));
            return !stride || stride->getAPInt().abs().uge(kFarBytes);
          }))
        return true;
    }
  return false;
}

bool is_group_operation(const Instruction& instruction) {
  return called_primitive(instruction) == Primitive::Barrier || exchanges_in_sub_group(instruction);
}

std::optional<Span> span_of(Loop& loop, const LoopInfo& loops, const DominatorTree& dominators,
                            const PostDominatorTree& ends) {
  BasicBlock* entry = dominators.getRoot();
  if (!loop.isLoopSimplifyForm()) return std::nullopt;
  const DomTreeNode* first = dominators[loop.getLoopPreheader()];
  while (!ends.dominates(first->getBlock(), entry)) first = first->getIDom();
  const DomTreeNode* after = ends[first->getBlock()]->getIDom();
  while (after->getBlock() && loop.contains(after->getBlock())) after = after->getIDom();
  Span span{&loop, first->getBlock(), after->getBlock()};
  if (!span.after || loops.getLoopFor(span.first) || loops.getLoopFor(span.after)) return std::nullopt;
  span.blocks.insert(span.first);
  for (size_t next = 0; next < span.blocks.size(); ++next)
    for (BasicBlock* successor : successors(span.blocks[next]))
      if (successor != span.after) span.blocks.insert(successor);
  if (any_of(predecessors(span.after), [&](BasicBlock* from) { return !span.blocks.contains(from); }) ||
      any_of(predecessors(span.first), [&](BasicBlock* from) { return span.blocks.contains(from); }))
    return std::nullopt;
  span.blocks.remove(span.first);
  for (const BasicBlock* block : span.blocks)
    if (any_of(*block, is_group_operation) || !dominators.dominates(span.first, block)) return std::nullopt;
  return span.blocks.contains(loop.getHeader()) ? std::optional(span) : std::nullopt;
}

/// What is computed ahead of the rounds can be computed again in each, and so keeps its shape.
void hoist_from_before_loop(const Span& span, const DominatorTree& dominators) {
  SmallVector<BasicBlock*> path;
  for (auto* node = dominators[span.loop->getLoopPreheader()]; node->getBlock() != span.first; node = node->getIDom())
    path.push_back(node->getBlock());
  const auto is_ready = [&](const Value* value) {
    return !isa<Instruction>(value) ||
           !span.blocks.contains(const_cast<BasicBlock*>(cast<Instruction>(value)->getParent()));
  };
  for (BasicBlock* block : reverse(path))
    for (Instruction& instruction : make_early_inc_range(*block)) {
      const auto primitive = called_primitive(instruction);
      const bool is_pure = primitive
                               ? is_per_dimension(*primitive) || *primitive == Primitive::WorkDim
                               : !instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction);
      if (!is_pure || !all_of(instruction.operands(), is_ready)) continue;
      if (!primitive) instruction.dropUBImplyingAttrsAndMetadata();
      instruction.moveBefore(span.first->getTerminator()->getIterator());
    }
}

/// Makes `start + round * step` of each counter, for the same reason.
void restate_counters(const Span& span, Value* round) {
  BasicBlock* header = span.loop->getHeader();
  for (PHINode& phi : make_early_inc_range(header->phis())) {
    BinaryOperator* next = nullptr;
    Value *start = nullptr, *step = nullptr;
    if (!matchSimpleRecurrence(&phi, next, start, step) || next->getOpcode() != Instruction::Add ||
        !span.loop->contains(next) || !span.loop->isLoopInvariant(step) || phi.getType()->isVectorTy())
      continue;
    IRBuilder<> builder(header, header->getFirstInsertionPt());
    phi.replaceAllUsesWith(
        builder.CreateAdd(start, builder.CreateMul(builder.CreateZExtOrTrunc(round, phi.getType()), step)));
    phi.eraseFromParent();
  }
}

/// Blocks are about to get new ways in, so their values must go through variables.
void demote_values(const Span& span) {
  SmallVector<Instruction*> escaping;
  SmallVector<PHINode*> phis(make_pointer_range(span.after->phis()));
  append_range(phis, make_pointer_range(span.loop->getHeader()->phis()));
  for (PHINode* phi : phis) DemotePHIToStack(phi);
  for (BasicBlock* block : span.blocks)
    for (Instruction& instruction : *block)
      if (instruction.isUsedOutsideOfBlock(block)) escaping.push_back(&instruction);
  for (Instruction* value : escaping) DemoteRegToStack(*value);
}

/// for (round = 0; barrier(), rounds > round; ++round) {
///   if (round == 0) run the span, else if (waiting) go on with its loop;
///   at the loop's back edge: waiting = true, rounds = round + 2
/// }
/// A work-item that reads `rounds` after another has raised it gets the same answer.
void make_rounds(Span span) {
  Function& kernel = *span.first->getParent();
  LLVMContext& context = kernel.getContext();
  BasicBlock *header = span.loop->getHeader(), *latch = span.loop->getLoopLatch();
  BasicBlock* start = SplitBlock(span.first, span.first->getTerminator());
  span.blocks.insert(start);
  const auto new_block = [&] { return BasicBlock::Create(context, "", &kernel); };
  BasicBlock *top = new_block(), *begin = new_block(), *resume = new_block(), *wait = new_block(), *next = new_block();

  IRBuilder<> builder(&kernel.getEntryBlock().front());
  Type *count = builder.getInt64Ty(), *flag = builder.getInt32Ty();
  Value* waiting = builder.CreateAlloca(flag);
  auto* rounds =
      new GlobalVariable(*kernel.getParent(), count, false, GlobalValue::InternalLinkage, PoisonValue::get(count));
  rounds->setSection(kLocalSection);
  span.first->getTerminator()->setSuccessor(0, top);
  builder.SetInsertPoint(span.first->getTerminator());
  builder.CreateStore(builder.getInt64(1), rounds);
  builder.CreateStore(builder.getInt32(0), waiting);

  builder.SetInsertPoint(top);
  PHINode* round = builder.CreatePHI(count, 2);
  restate_counters(span, round);
  demote_values(span);
  for (BasicBlock* block : span.blocks) block->getTerminator()->replaceSuccessorWith(span.after, next);
  latch->getTerminator()->replaceSuccessorWith(header, wait);
  latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  call_primitive(builder, Primitive::Barrier);
  LoadInst* wanted = builder.CreateLoad(count, rounds);
  wanted->setMetadata(kSameForGroup, MDNode::get(context, {}));
  builder.CreateCondBr(builder.CreateICmpUGT(wanted, round), begin, span.after);

  builder.SetInsertPoint(begin);
  Value* was_waiting = builder.CreateIsNotNull(builder.CreateLoad(flag, waiting));
  builder.CreateStore(builder.getInt32(0), waiting);
  builder.CreateCondBr(builder.CreateIsNull(round), start, resume);
  builder.SetInsertPoint(resume);
  builder.CreateCondBr(was_waiting, header, next);

  builder.SetInsertPoint(wait);
  builder.CreateStore(builder.getInt32(1), waiting);
  builder.CreateStore(builder.CreateAdd(round, builder.getInt64(2)), rounds);
  builder.CreateBr(next);

  builder.SetInsertPoint(next);
  round->addIncoming(builder.getInt64(0), span.first);
  round->addIncoming(builder.CreateAdd(round, builder.getInt64(1)), next);
  builder.CreateBr(top);
}

}  // namespace

bool run_far_strides_in_rounds(Function& kernel, Optimiser& optimiser) {
  optimiser.run(kernel, "mergereturn,loop-simplify");
  FunctionAnalysisManager& analyses = optimiser.fresh_analyses();
  const auto& loops = analyses.getResult<LoopAnalysis>(kernel);
  const auto& dominators = analyses.getResult<DominatorTreeAnalysis>(kernel);
  // Rounds count one run of the loop, and LoopInfo would not show a cycle with two ways in around it.
  ReversePostOrderTraversal<const Function*> order(&kernel);
  if (containsIrreducibleCFG<const BasicBlock*>(order, loops)) return false;
  for (Loop* loop : loops) {
    if (!loop->isInnermost() || !strides_far(*loop, analyses.getResult<ScalarEvolutionAnalysis>(kernel))) continue;
    const auto span = span_of(*loop, loops, dominators, analyses.getResult<PostDominatorTreeAnalysis>(kernel));
    if (!span) continue;
    hoist_from_before_loop(*span, dominators);
    make_rounds(*span);
    optimiser.run(kernel, "sroa<preserve-cfg>,early-cse");
    return true;
  }
  return false;
}

}  // namespace heddle::compiler
