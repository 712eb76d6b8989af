#include "compiler/targets/nvptx/warp_members.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/base/primitives.h"
#include "compiler/library/group.h"

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

/// A block's mask comes from one other block's, or is carried round its loop. A mask may name threads that have
/// returned, since nothing waits for those.
class Masks {
 public:
  explicit Masks(Function& function) : dominators_(function), loops_(dominators_) {
    ReversePostOrderTraversal<const Function*> order(&function);
    is_reducible_ = !containsIrreducibleCFG<const BasicBlock*>(order, loops_);
  }

  bool is_known(BasicBlock* block) {
    if (!is_reducible_ || !dominators_.isReachableFromEntry(block) || !follows_from_top(block)) return false;
    const Loop* loop = loops_.getLoopFor(block);
    return !loop || (carries_mask(*loop) && is_known(loop->getLoopPredecessor()));
  }

  Value* of(BasicBlock* block) {
    Type* type = Type::getInt32Ty(block->getContext());
    if (block->isEntryBlock()) return Constant::getAllOnesValue(type);
    if (Value* known = masks_.lookup(block)) return known;
    if (!loops_.isLoopHeader(block)) {
      BasicBlock* peer = peer_of(block);
      Value* mask = peer ? of(peer) : along(block->getUniquePredecessor(), block);
      // The search may have gone round the loop and come here first.
      return masks_.try_emplace(block, mask).first->second;
    }
    PHINode* carried = PHINode::Create(type, 2, "", block->begin());
    masks_[block] = carried;
    for (BasicBlock* from : predecessors(block)) {
      const int known = carried->getBasicBlockIndex(from);
      carried->addIncoming(known < 0 ? along(from, block) : carried->getIncomingValue(known), from);
    }
    return carried;
  }

 private:
  /// The dominator whose threads all come on to `block` in the same round of their loop, or return at once.
  BasicBlock* peer_of(BasicBlock* block) {
    const Loop* loop = loops_.getLoopFor(block);
    const DomTreeNode* above = dominators_.getNode(block)->getIDom();
    while (loops_.getLoopFor(above->getBlock()) != loop) above = above->getIDom();
    BasicBlock* peer = above->getBlock();
    SmallSetVector<BasicBlock*, 8> on_the_way;
    on_the_way.insert(block);
    for (size_t next = 0; next < on_the_way.size(); ++next)
      if (on_the_way[next] != peer) on_the_way.insert_range(predecessors(on_the_way[next]));
    for (BasicBlock* from : drop_begin(on_the_way))
      for (BasicBlock* to : successors(from))
        if ((to == peer || !on_the_way.contains(to)) && !isa<ReturnInst, UnreachableInst>(to->front())) return nullptr;
    return peer;
  }

  bool carries_mask(const Loop& loop) {
    BasicBlock *before = loop.getLoopPredecessor(), *latch = loop.getLoopLatch();
    return before && latch && loops_.getLoopFor(latch) == &loop && loops_.getLoopFor(before) == loop.getParentLoop() &&
           follows_from_top(latch);
  }

  /// Whether its mask can be worked out from that of its loop's header, or of the entry.
  bool follows_from_top(BasicBlock* block) {
    const Loop* own = loops_.getLoopFor(block);
    while (!block->isEntryBlock() && !loops_.isLoopHeader(block)) {
      BasicBlock* source = peer_of(block);
      if (!source) source = block->getUniquePredecessor();
      if (!source) return false;
      // One of several ways out of a loop, as before a `break`. Those who take it in the same round are together.
      for (const Loop* inner = nullptr; (inner = loops_.getLoopFor(source)) != own;
           source = inner->getLoopPredecessor())
        if (!follows_from_top(source) || !carries_mask(*inner)) return false;
      block = source;
    }
    return true;
  }

  /// Whether all threads that are together in `place` certainly agree on `root`.
  bool is_uniform(Value* root, const BasicBlock* place) const {
    SmallSetVector<Value*, 8> values;
    values.insert(root);
    for (size_t next = 0; next < values.size(); ++next) {
      auto* instruction = dyn_cast<Instruction>(values[next]);
      if (!instruction) continue;
      const BasicBlock* block = instruction->getParent();
      if (const auto primitive = called_primitive(*instruction)) {
        if (!is_per_dimension(*primitive) || primitive == Primitive::GlobalId || primitive == Primitive::LocalId)
          return false;
      } else if (auto* load = dyn_cast<LoadInst>(instruction)) {
        if (!isa<Argument>(getUnderlyingObject(load->getPointerOperand()))) return false;
      } else if (isa<PHINode>(instruction)) {
        if (!loops_.isLoopHeader(block) || !loops_.getLoopFor(block)->contains(place)) return false;
      } else if (!isa<BinaryOperator, CastInst, CmpInst, SelectInst, GetElementPtrInst, MinMaxIntrinsic>(instruction)) {
        return false;
      }
      values.insert_range(instruction->operand_values());
    }
    return true;
  }

  Value* along(BasicBlock* from, BasicBlock* to) {
    Value* mask = of(from);
    Instruction* end = from->getTerminator();
    if (from->getUniqueSuccessor() || is_uniform(end->getOperand(0), from)) return mask;
    IRBuilder<> builder(end);
    Value* goes = end->getOperand(0);
    if (auto* choice = dyn_cast<SwitchInst>(end)) {
      goes = builder.getInt1(choice->getDefaultDest() == to);
      for (const auto& each : choice->cases())
        goes = builder.CreateSelect(builder.CreateICmpEQ(choice->getCondition(), each.getCaseValue()),
                                    builder.getInt1(each.getCaseSuccessor() == to), goes);
    } else if (end->getSuccessor(0) != to) {
      goes = builder.CreateNot(goes);
    }
    return builder.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {mask, goes});
  }

  const DominatorTree dominators_;
  const LoopInfo loops_;
  bool is_reducible_;
  DenseMap<BasicBlock*, Value*> masks_;
};

}  // namespace

DenseMap<const Instruction*, Value*> find_warp_members(Function& function) {
  SmallVector<Instruction*> exchanges;
  for (Instruction& instruction : instructions(function))
    if (exchanges_in_sub_group(instruction)) exchanges.push_back(&instruction);
  DenseMap<const Instruction*, Value*> members;
  if (exchanges.empty()) return members;
  Masks masks(function);
  for (Instruction* exchange : exchanges) {
    IRBuilder<> builder(exchange);
    if (exchange->hasMetadata(kWholeSubGroup) || called_primitive(*exchange) == Primitive::SubGroupBarrier)
      members[exchange] = builder.getInt32(~0U);
    else if (masks.is_known(exchange->getParent()))
      members[exchange] = masks.of(exchange->getParent());
    else
      members[exchange] = builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  }
  return members;
}

}  // namespace heddle::compiler::nvptx
