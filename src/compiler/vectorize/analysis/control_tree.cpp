#include "compiler/vectorize/analysis/control_tree.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ProfDataUtils.h>
#include "compiler/vectorize/analysis/cost_table.h"

namespace heddle::compiler {
using namespace llvm;

std::optional<unsigned> rare_arm(const BranchInst& branch) {
  uint64_t yes = 0, no = 0;
  if (!extractBranchWeights(branch, yes, no) || std::max(yes, no) < cost::kRareOdds * std::min(yes, no))
    return std::nullopt;
  return yes < no ? 0 : 1;
}

ControlTree::ControlTree(Function& function) : dominators_(function), loops_(dominators_) {
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    nodes_[block].order = blocks_.size();
    blocks_.push_back(block);
  }
  for (BasicBlock* block : blocks_) connect(block);
  if (!valid_) return;
  for (BasicBlock* block : blocks_) {
    if (nodes_[block].predecessors > 1) nodes_[nodes_[block].dominator].joins.push_back(block);
    for (BasicBlock* successor : nodes_[block].successors) {
      if (!successor) continue;
      Node& node = nodes_[successor];
      node.dominator = node.predecessors++ == 0 ? block : meet(node.dominator, block, false);
    }
  }
  for (BasicBlock* block : drop_begin(blocks_)) {
    const BasicBlock* before = dominators_[block]->getIDom()->getBlock();
    const auto* branch = dyn_cast<BranchInst>(before->getTerminator());
    const auto arm = branch && block->getSinglePredecessor() && loops_.getLoopFor(before) == loops_.getLoopFor(block)
                         ? rare_arm(*branch)
                         : std::nullopt;
    nodes_[block].is_rare = (*this)[before].is_rare || (arm && branch->getSuccessor(*arm) == block);
  }
  for (BasicBlock* block : reverse(blocks_)) {
    Node& node = nodes_[block];
    node.post_dominator = meet(node.successors.front(), node.successors.back(), true);
  }
}

void ControlTree::connect(BasicBlock* block) {
  Node& node = nodes_[block];
  const Loop* loop = loops_.getLoopFor(block);
  valid_ &= isa<BranchInst, ReturnInst, UnreachableInst>(block->getTerminator());
  if (loops_.isLoopHeader(block)) valid_ &= loop->isLoopSimplifyForm();
  if (const Loop* inner = loop_after(block)) {
    BasicBlock* exit = inner->getUniqueExitBlock();
    valid_ &= exit ? loops_.getLoopFor(exit) == loop : inner->hasNoExitBlocks();
    node.successors.push_back(exit);
    return;
  }
  for (BasicBlock* successor : successors(block)) {
    const bool leaves = loop && (successor == loop->getHeader() || !loop->contains(successor));
    valid_ &= leaves || nodes_[successor].order > node.order;
    node.successors.push_back(leaves ? nullptr : successor);
  }
  if (node.successors.empty()) node.successors.push_back(nullptr);
}

BasicBlock* ControlTree::meet(BasicBlock* a, BasicBlock* b, bool forwards) const {
  while (a != b && a && b) {
    BasicBlock*& behind = ((*this)[a].order < (*this)[b].order) == forwards ? a : b;
    behind = forwards ? (*this)[behind].post_dominator : (*this)[behind].dominator;
  }
  return a == b ? a : nullptr;
}

Loop* ControlTree::loop_after(const BasicBlock* block) const {
  const BasicBlock* next = block->getSingleSuccessor();
  Loop* loop = next ? loops_.getLoopFor(next) : nullptr;
  return loop && !loop->contains(block) ? loop : nullptr;
}

bool ControlTree::post_dominates(const BasicBlock* later, const BasicBlock* block) const {
  while (block && (*this)[block].order < (*this)[later].order) block = (*this)[block].post_dominator;
  return block == later;
}

}  // namespace heddle::compiler
