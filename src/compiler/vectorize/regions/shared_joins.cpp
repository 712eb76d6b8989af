#include "compiler/vectorize/regions/shared_joins.h"

#include <llvm/ADT/DepthFirstIterator.h>

#include "compiler/base/primitives.h"
#include "compiler/vectorize/analysis/shape_analysis.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// Each added barrier costs a pass over the group, so a few copies are better.
constexpr size_t kMostCopies = 3;

using Blocks = SmallPtrSet<const BasicBlock*, 16>;

bool has_barrier(const BasicBlock& block) {
  return any_of(block, [](const Instruction& each) { return called_primitive(each) == Primitive::Barrier; });
}

/// The blocks that only some of the work-items may reach, not counting those that leave for good.
Blocks find_divided(const ControlTree& tree, const SmallPtrSetImpl<BasicBlock*>& before_barrier) {
  const ShapeAnalysis shapes(tree, {.whole_group = true});
  Blocks divided;
  for (BasicBlock* block : tree.blocks()) {
    const auto goes_on = [&](BasicBlock* successor) { return before_barrier.contains(successor); };
    if (!shapes.branch_diverges(block) || !all_of(successors(block), goes_on)) continue;
    const BasicBlock* end = tree[block].post_dominator;
    if (const Loop* loop = tree.loops().getLoopFor(block); loop && !end) end = loop->getUniqueExitBlock();
    SmallSetVector<const BasicBlock*, 16> between(succ_begin(block), succ_end(block));
    for (size_t next = 0; next < between.size(); ++next) {
      const BasicBlock* inside = between[next];
      if (inside == end) continue;
      divided.insert(inside);
      between.insert_range(successors(inside));
    }
  }
  return divided;
}

}  // namespace

void cut_at_shared_joins(Function& item_function) {
  const ControlTree tree(item_function);
  if (!tree.valid()) return;
  df_iterator_default_set<BasicBlock*> before_barrier;
  for (BasicBlock& block : item_function)
    if (has_barrier(block))
      for ([[maybe_unused]] BasicBlock* earlier : inverse_depth_first_ext(&block, before_barrier)) {
      }
  std::optional<Blocks> divided;

  // The blocks with the barriers that can be the last before each block's end. Back edges add at most a few.
  DenseMap<const BasicBlock*, SmallPtrSet<const BasicBlock*, 4>> starts;
  for (BasicBlock* block : tree.blocks()) {
    SmallPtrSet<const BasicBlock*, 4> own;
    for (const BasicBlock* from : predecessors(block))
      if (const auto found = starts.find(from); found != starts.end()) own.insert_range(found->second);
    if (own.size() > kMostCopies && before_barrier.contains(block) && !tree.loops().isLoopHeader(block)) {
      if (!divided) divided = find_divided(tree, before_barrier);
      IRBuilder<> builder(block, block->getFirstInsertionPt());
      if (!divided->contains(block)) call_primitive(builder, Primitive::Barrier);
    }
    if (block->isEntryBlock() || has_barrier(*block)) own = {block};
    starts[block] = std::move(own);
  }
}

}  // namespace heddle::compiler
