#pragma once
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace heddle::compiler {

/// The successor that the branch is marked as hardly ever taking, if any.
std::optional<unsigned> rare_arm(const llvm::BranchInst& branch);

/// Views a normalised function as one acyclic graph for each loop's body and one for the rest. In its parent's graph,
/// a loop is the edge from its preheader to its exit block. Back edges, exits and returns lead to the end (null).
class ControlTree {
 public:
  struct Node {
    llvm::SmallVector<llvm::BasicBlock*, 2> successors;
    llvm::BasicBlock* dominator = nullptr;
    llvm::BasicBlock* post_dominator = nullptr;
    llvm::SmallVector<llvm::BasicBlock*, 1> joins;  ///< Blocks with several ways in that this dominates, in order.
    unsigned predecessors = 0;
    unsigned order = 0;
    bool is_rare = false;  ///< Only a branch that is marked as unlikely leads here.
  };

  explicit ControlTree(llvm::Function& function);

  /// False if the function was not in normal form.
  bool valid() const { return valid_; }
  llvm::Function& function() const { return *blocks_.front()->getParent(); }
  /// Each block comes after its predecessors, back edges aside.
  llvm::ArrayRef<llvm::BasicBlock*> blocks() const { return blocks_; }
  const Node& operator[](const llvm::BasicBlock* block) const { return nodes_.find(block)->second; }
  const llvm::LoopInfo& loops() const { return loops_; }
  const llvm::DominatorTree& dominators() const { return dominators_; }
  /// The loop that `block` is the preheader of, if any.
  llvm::Loop* loop_after(const llvm::BasicBlock* block) const;
  bool post_dominates(const llvm::BasicBlock* later, const llvm::BasicBlock* block) const;

 private:
  void connect(llvm::BasicBlock* block);
  llvm::BasicBlock* meet(llvm::BasicBlock* a, llvm::BasicBlock* b, bool forwards) const;

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::SmallVector<llvm::BasicBlock*> blocks_;
  llvm::DenseMap<const llvm::BasicBlock*, Node> nodes_;
  bool valid_ = true;
};

}  // namespace heddle::compiler
