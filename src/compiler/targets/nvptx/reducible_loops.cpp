#include "compiler/targets/nvptx/reducible_loops.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

/// The back end copies short blocks into their predecessors, unless they have a convergent instruction.
void forbid_copies(BasicBlock& block) {
  IRBuilder<> builder(&block, block.getFirstInsertionPt());
  CallInst* nothing = builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), "", "", true));
  nothing->setConvergent();
  nothing->setOnlyAccessesInaccessibleMemory();
}

}  // namespace

void make_loops_reducible(Function& function, Optimiser& optimiser) {
  const auto loops = [&]() -> LoopInfo& { return optimiser.fresh_analyses().getResult<LoopAnalysis>(function); };
  ReversePostOrderTraversal<const Function*> order(&function);
  if (containsIrreducibleCFG<const BasicBlock*>(order, loops()))
    optimiser.run(function, "lower-switch,fix-irreducible");
  // A copy of a header that forks would enter the loop on both sides.
  for (const Loop* loop : loops().getLoopsInPreorder())
    if (count_if(successors(loop->getHeader()), [&](const BasicBlock* next) { return loop->contains(next); }) > 1)
      forbid_copies(*loop->getHeader());
}

}  // namespace heddle::compiler::nvptx
