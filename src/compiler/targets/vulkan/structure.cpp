// Each block has a flag, which says that control is on its way there. Running all blocks in reverse post-order, each if
// its flag is set, is then the same program. Nesting them as the dominator tree does makes most of those tests
// needless.
#include "compiler/targets/vulkan/structure.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <set>

#include "compiler/base/ensure.h"

namespace heddle::compiler::vulkan {
using namespace llvm;
namespace {

/// Deeper choices are laid out one after the other. Mesa's software driver goes silently wrong past 80 levels.
constexpr unsigned kDeepestChoice = 24;

class Structurer {
 public:
  explicit Structurer(Function& function)
      : function_(function), dominators_(function), loops_(dominators_), b_(function.getContext()) {}

  Constructs run() {
    describe_nodes();
    start_ = BasicBlock::Create(function_.getContext(), "", &function_, nodes_[0].block);
    for (Node& node : nodes_) {
      node.flag = variable(b_.getInt1Ty());
      flags_.insert(node.flag);
    }
    for (Node& node : nodes_) replace_phis(node);
    for (Node& node : nodes_) replace_branch(node);
    b_.SetInsertPoint(start_);
    for (const Node& node : nodes_) b_.CreateStore(b_.getFalse(), node.flag);
    sequence(0, 0);
    b_.CreateRetVoid();

    DominatorTree dominators(function_);
    for (Node& node : nodes_) carry_values(node, dominators);
    for (Node& node : nodes_) reset_variables(node);
    PromoteMemToReg(variables_, dominators);
    return std::move(constructs_);
  }

 private:
  /// By their place in reverse post-order. The number after the last stands for the function's end.
  using Nodes = std::set<unsigned>;

  struct Node {
    BasicBlock* block;
    Nodes successors;
    unsigned ways_in = 0;  ///< Not counting a loop's own.
    Nodes children;        ///< What it dominates directly, within its loop.
    AllocaInst* flag = nullptr;
    // For the header of a loop:
    Nodes exits;  ///< What comes after the loop, and is directly dominated from within it.
    BasicBlock* top = nullptr;
    SetVector<AllocaInst*> resets;
  };

  /// A loop that is being laid out.
  struct OpenLoop {
    const Loop* loop;
    BasicBlock* merge;
    Nodes targets;  ///< Where control may be going when it leaves early.
  };

  void describe_nodes() {
    ReversePostOrderTraversal order(&function_);
    ensure(!containsIrreducibleCFG<BasicBlock*>(order, loops_), "control flow is reducible");
    for (BasicBlock* block : order) {
      numbers_[block] = nodes_.size();
      nodes_.push_back({block});
    }
    ensure(nodes_.size() == function_.size(), "every block can be reached");
    for (auto [number, node] : enumerate(nodes_)) {
      for (BasicBlock* successor : successors(node.block)) node.successors.insert(numbers_[successor]);
      for (const unsigned next : node.successors) nodes_[next].ways_in += next > number;
      if (node.successors.empty()) node.successors.insert(nodes_.size());
      if (number == 0) continue;
      BasicBlock* parent = dominators_.getNode(node.block)->getIDom()->getBlock();
      const Loop* left = nullptr;
      for (const Loop* loop = loops_.getLoopFor(parent); loop && !loop->contains(node.block);
           loop = loop->getParentLoop())
        left = loop;
      (left ? node_of(left->getHeader()).exits : node_of(parent).children).insert(number);
    }
  }

  Node& node_of(const BasicBlock* block) { return nodes_[numbers_[block]]; }

  AllocaInst* variable(Type* type) {
    return variables_.emplace_back(IRBuilder<>(start_, start_->begin()).CreateAlloca(type));
  }

  /// What a round of a loop stores is dead by the next round, unless it is meant for that loop's header. Saying so
  /// keeps it from holding a register all the way round.
  void note_store(AllocaInst* variable, const BasicBlock* block, const BasicBlock* reader = nullptr) {
    for (const Loop* loop = loops_.getLoopFor(block); loop; loop = loop->getParentLoop())
      if (loop->getHeader() != reader) node_of(loop->getHeader()).resets.insert(variable);
  }

  /// Each predecessor stores its value, whichever way it then goes: the last one to run is the right one.
  void replace_phis(Node& node) {
    for (PHINode& phi : make_early_inc_range(node.block->phis())) {
      AllocaInst* slot = variable(phi.getType());
      for (const auto [value, from] : zip(phi.incoming_values(), phi.blocks())) {
        IRBuilder<>(from->getTerminator()).CreateStore(value, slot);
        note_store(slot, from, node.block);
      }
      phi.replaceAllUsesWith(IRBuilder<>(node.block, node.block->getFirstNonPHIIt()).CreateLoad(phi.getType(), slot));
      phi.eraseFromParent();
    }
  }

  void replace_branch(Node& node) {
    Instruction* end = node.block->getTerminator();
    b_.SetInsertPoint(end);
    for (unsigned index = 0; index < end->getNumSuccessors(); ++index) {
      Value* taken = node.successors.size() == 1 ? b_.getTrue() : cast<BranchInst>(end)->getCondition();
      AllocaInst* flag = node_of(end->getSuccessor(index)).flag;
      b_.CreateStore(index == 1 && node.successors.size() > 1 ? b_.CreateNot(taken) : taken, flag);
      note_store(flag, node.block);
    }
    end->eraseFromParent();
  }

  BasicBlock* new_block() { return BasicBlock::Create(function_.getContext(), "", &function_); }

  /// The block is the next in the function's order, and the builder goes on at its end.
  void enter(BasicBlock* block) {
    block->moveAfter(b_.GetInsertBlock());
    b_.SetInsertPoint(block);
  }
  void go_to(BasicBlock* block) {
    b_.CreateBr(block);
    enter(block);
  }

  void choose(const Node& node, function_ref<void()> if_set, function_ref<void()> otherwise = nullptr) {
    BasicBlock *first = new_block(), *merge = new_block(), *second = otherwise ? new_block() : merge;
    constructs_[b_.GetInsertBlock()] = {merge};
    b_.CreateCondBr(b_.CreateLoad(b_.getInt1Ty(), node.flag), first, second);
    enter(first);
    if_set();
    if (otherwise) {
      b_.CreateBr(merge);
      enter(second);
      otherwise();
    }
    go_to(merge);
  }

  bool are_outside_loop(const Nodes& numbers) const {
    return !open_.empty() && none_of(numbers, [&](unsigned n) { return open_.back().loop->contains(nodes_[n].block); });
  }

  /// Skipping the rest of the round instead would cost a second branch, and a copy of each value that the loop carries.
  void leave_loop_unless(const Node& node) {
    BasicBlock *leave = new_block(), *stay = new_block();
    constructs_[b_.GetInsertBlock()] = {stay};
    b_.CreateCondBr(b_.CreateLoad(b_.getInt1Ty(), node.flag), stay, leave);
    enter(leave);
    b_.CreateBr(open_.back().merge);
    enter(stay);
  }

  bool opens_loop(const Node& node) const { return loops_.isLoopHeader(node.block) && !node.top; }

  /// Lays out a block, or the whole loop that it heads. Adds where control may go next, and what must now be laid out.
  void place(unsigned number, unsigned depth, Nodes& next, Nodes& waiting) {
    Node& node = nodes_[number];
    if (!opens_loop(node)) {
      go_to(node.block);
      next.insert(node.successors.begin(), node.successors.end());
      return waiting.merge(node.children);
    }
    go_to(node.top = new_block());
    BasicBlock *latch = new_block(), *merge = new_block();
    open_.push_back({loops_.getLoopFor(node.block), merge});
    next.merge(sequence(number, depth + 1));
    next.merge(open_.pop_back_val().targets);
    next.erase(number);
    constructs_[node.top] = {merge, latch};
    go_to(latch);
    b_.CreateCondBr(b_.CreateLoad(b_.getInt1Ty(), node.flag), node.top, merge);
    enter(merge);
    waiting.merge(node.exits);
  }

  /// Lays out all that `first` dominates, where control is sure to be on its way there. Returns where it may go next.
  Nodes sequence(unsigned first, unsigned depth) {
    Nodes next{first}, waiting{first};
    const auto nest = [&](unsigned number) { next.merge(sequence(number, depth + 1)); };
    while (!waiting.empty()) {
      const unsigned number = waiting.extract(waiting.begin()).value();
      next.erase(number);
      const unsigned other = next.size() == 1 ? *next.begin() : UINT_MAX;
      if (next.empty()) {
        place(number, depth, next, waiting);
      } else if (are_outside_loop(next)) {
        open_.back().targets.insert(next.begin(), next.end());
        next.clear();
        leave_loop_unless(nodes_[number]);
        place(number, depth, next, waiting);
      } else if (depth >= kDeepestChoice) {
        choose(nodes_[number], [&] { place(number, depth, next, waiting); });
      } else if (waiting.contains(other) && nodes_[other].ways_in == 1) {
        // Nothing but the branch before leads to the other one.
        next.clear();
        waiting.erase(other);
        choose(nodes_[number], [&] { nest(number); }, [&] { nest(other); });
      } else {
        choose(nodes_[number], [&] { nest(number); });
      }
    }
    return next;
  }

  /// A value may no longer dominate its uses, though it is still computed before them.
  void carry_values(Node& node, const DominatorTree& dominators) {
    for (Instruction& value : *node.block) {
      AllocaInst* slot = nullptr;
      for (Use& use : make_early_inc_range(value.uses())) {
        auto* user = cast<Instruction>(use.getUser());
        if (dominators.dominates(node.block, user->getParent())) continue;
        if (!slot) slot = variable(value.getType());
        use.set(IRBuilder<>(user).CreateLoad(value.getType(), slot));
      }
      if (!slot) continue;
      IRBuilder<>(value.getNextNode()).CreateStore(&value, slot);
      note_store(slot, node.block);
    }
  }

  void reset_variables(const Node& node) {
    for (AllocaInst* each : node.resets) {
      Value* nothing =
          flags_.contains(each) ? static_cast<Value*>(b_.getFalse()) : UndefValue::get(each->getAllocatedType());
      IRBuilder<>(node.top->getTerminator()).CreateStore(nothing, each);
    }
  }

  Function& function_;
  const DominatorTree dominators_;  ///< As it was, like the loops.
  const LoopInfo loops_;
  IRBuilder<> b_;
  BasicBlock* start_ = nullptr;
  std::vector<Node> nodes_;
  DenseMap<const BasicBlock*, unsigned> numbers_;
  SmallVector<OpenLoop> open_;  ///< The innermost is last.
  SmallVector<AllocaInst*> variables_;
  SmallPtrSet<AllocaInst*, 32> flags_;
  Constructs constructs_;
};

}  // namespace

Constructs structure(Function& function) {
  // A driver may assume anything of a branch on an undefined value, which a kernel's unset variable must not cause.
  for (Instruction& instruction : instructions(function))
    for (Use& operand : instruction.operands())
      if (isa<UndefValue>(operand)) operand.set(Constant::getNullValue(operand->getType()));
  return Structurer(function).run();
}

}  // namespace heddle::compiler::vulkan
