#include "compiler/vectorize/rewrite/walking_pointers.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

struct Walk {
  PHINode* pointer;
  const Loop* loop;
  SmallVector<GetElementPtrInst*, 2> steps;
};

std::optional<Walk> find_walk(PHINode& phi, const Loop& loop, const ShapeAnalysis& shapes) {
  if (!phi.getType()->isPointerTy() || shapes[&phi].is_exact() || !loop.getLoopLatch()) return std::nullopt;
  Walk walk{&phi, &loop};
  for (Value* at = phi.getIncomingValueForBlock(loop.getLoopLatch()); at != &phi;) {
    auto* step = dyn_cast<GetElementPtrInst>(at);
    if (!step || !all_of(step->indices(), [&](const Value* index) { return shapes[index].is_uniform(); }))
      return std::nullopt;
    walk.steps.push_back(step);
    at = step->getPointerOperand();
  }
  return walk;
}

void split(const Walk& walk) {
  BasicBlock *before = walk.loop->getLoopPreheader(), *latch = walk.loop->getLoopLatch();
  IRBuilder<> builder(walk.pointer);
  PHINode* offset = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.SetInsertPoint(latch->getTerminator());
  Value* next = offset;
  for (GetElementPtrInst* step : walk.steps)
    next = builder.CreateAdd(next, emitGEPOffset(&builder, latch->getDataLayout(), step, true));
  offset->addIncoming(builder.getInt64(0), before);
  offset->addIncoming(next, latch);
  builder.SetInsertPoint(walk.loop->getHeader()->getFirstInsertionPt());
  walk.pointer->replaceAllUsesWith(builder.CreatePtrAdd(walk.pointer->getIncomingValueForBlock(before), offset));
  walk.pointer->eraseFromParent();
}

}  // namespace

bool split_walking_pointers(const ControlTree& tree, const ShapeAnalysis& shapes) {
  SmallVector<Walk> walks;
  for (const Loop* loop : tree.loops().getLoopsInPreorder())
    for (PHINode& phi : loop->getHeader()->phis())
      if (auto walk = find_walk(phi, *loop, shapes)) walks.push_back(std::move(*walk));
  for_each(walks, split);
  return !walks.empty();
}

}  // namespace heddle::compiler
