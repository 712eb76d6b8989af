#pragma once
#include "compiler/vectorize/analysis/cost.h"
#include "compiler/vectorize/plan/item_loop.h"

namespace heddle::compiler {

/// Which work-items of a region run together. With neither mapping, one runs at a time.
struct Blocks {
  /// For blocks that lie wholly inside the group and pass the test of their shapes' assumptions.
  std::optional<Mapping> whole;
  /// For the others: one row at a time, under a mask.
  std::optional<Mapping> partial;
  /// Whether a block may reach past the end of dimension 0, and of dimension 1.
  std::array<bool, 2> ragged{};
  std::string summary;  ///< The width, and the reason for it.

  static Blocks one_item(const llvm::Twine& reason) { return {.summary = ("width 1: " + reason).str()}; }
  Block largest() const { return whole ? whole->block : partial ? partial->block : Block(); }
};

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Blocks& blocks);

/// Chooses the blocks of one normalised region. It changes nothing.
class BlockPlanner {
 public:
  BlockPlanner(llvm::Function& region, const ItemLoop& loop, const KernelPlan& kernel)
      : tree_(region), kernel_(kernel), launch_(kernel.launch), extent_(loop.extent), linear_(loop.linear) {}

  const ControlTree& tree() const { return tree_; }
  /// Null if work-items can run together.
  const char* reason_not_to_widen() const;
  /// False if the launch class or the sub-groups dictate the width.
  bool is_free_to_choose() const { return launch_.width == 0 && kernel_.sub_group_size == 0; }
  /// One vector.
  Block narrowest() const;
  /// Assumes nothing that would need a test.
  Mapping certain(const Block& block) const;
  ShapeAnalysis likely_shapes(const Block& block) const;

  /// `work` is that of the narrowest block.
  Blocks in_lanes(const Workload& work) const;
  Blocks interleaved(llvm::StringRef reason) const;

 private:
  /// Spreads `parts` vectors over columns and rows, or up to `most` if rows can share their loads.
  Block grow(Block block, unsigned parts, unsigned most) const;
  /// Bytes and shorts fill a register only with `factor` times the lanes. The back end splits the wider values.
  Block with_longer_vectors(Block block, unsigned factor) const;
  Blocks versions(Block wide, const Block& narrow, const Workload& work) const;

  ControlTree tree_;
  const KernelPlan& kernel_;
  const protocol::LaunchClass& launch_;
  Extent extent_;
  bool linear_;
};

/// Whether lanes would idle and gather so much that single work-items are likely to be faster.
bool lanes_mostly_wait(const Workload& work, unsigned lanes);
/// Whether only a measurement can tell.
bool lanes_are_doubtful(const Workload& work);

}  // namespace heddle::compiler
