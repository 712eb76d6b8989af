#include "compiler/vectorize/rewrite/walking_pointers.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ValueHandle.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

/// The phis and steps that a loop's pointer is made from, with those of its inner loops.
using Walk = SmallSetVector<Instruction*, 8>;

/// Empty unless all of it comes from `start` by uniform steps.
Walk find_walk(PHINode& pointer, const Value& start, const Loop& loop, const ShapeAnalysis& shapes) {
  Walk walk;
  walk.insert(&pointer);
  for (size_t next = 0; next < walk.size(); ++next)
    for (Value* operand : walk[next]->operand_values()) {
      if (operand == &start || (operand->getType()->isIntegerTy() && shapes[operand].is_uniform())) continue;
      if (!operand->getType()->isPointerTy() || !isa<PHINode, GetElementPtrInst>(operand) ||
          !loop.contains(cast<Instruction>(operand)))
        return {};
      walk.insert(cast<Instruction>(operand));
    }
  return walk;
}

void split(const Walk& walk, Value& start) {
  IRBuilder<> builder(start.getContext());
  if (walk.empty()) return;
  Type* type = walk.front()->getDataLayout().getIndexType(start.getType());
  DenseMap<Value*, Value*> offsets{{&start, ConstantInt::get(type, 0)}};
  // They form cycles, so each gets what it starts from afterwards.
  Value* unknown = PoisonValue::get(type);
  for (Instruction* member : walk) {
    builder.SetInsertPoint(member);
    if (isa<PHINode>(member))
      offsets[member] = builder.CreatePHI(type, 2);
    else
      offsets[member] = builder.Insert(
          BinaryOperator::CreateAdd(unknown, emitGEPOffset(&builder, member->getDataLayout(), member, true)));
  }
  for (Instruction* member : walk) {
    auto* offset = cast<Instruction>(offsets[member]);
    if (auto* phi = dyn_cast<PHINode>(member))
      for (const auto [value, from] : zip(phi->incoming_values(), phi->blocks()))
        cast<PHINode>(offset)->addIncoming(offsets[value], from);
    else
      offset->setOperand(0, offsets[member->getOperand(0)]);
  }
  for (Instruction* member : walk) {
    if (!isa<PHINode>(member)) continue;
    builder.SetInsertPoint(member->getParent()->getFirstInsertionPt());
    member->replaceAllUsesWith(builder.CreatePtrAdd(&start, offsets[member]));
    member->eraseFromParent();
  }
}

}  // namespace

bool split_walking_pointers(const ControlTree& tree, const ShapeAnalysis& shapes) {
  bool changed = false;
  for (const Loop* loop : tree.loops().getLoopsInPreorder()) {
    const SmallVector<WeakVH> phis(make_pointer_range(loop->getHeader()->phis()));
    for (Value* each : phis) {
      auto* phi = cast_or_null<PHINode>(each);
      if (!phi || !phi->getType()->isPointerTy() || shapes[phi].is_exact()) continue;
      Value* start = phi->getIncomingValueForBlock(loop->getLoopPreheader());
      const Walk walk = find_walk(*phi, *start, *loop, shapes);
      split(walk, *start);
      changed |= !walk.empty();
    }
  }
  return changed;
}

}  // namespace heddle::compiler
