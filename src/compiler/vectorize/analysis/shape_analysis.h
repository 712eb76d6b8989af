#pragma once
#include <llvm/ADT/SetVector.h>

#include "compiler/vectorize/analysis/control_tree.h"
#include "compiler/vectorize/analysis/shape.h"

namespace heddle::compiler {

/// The work-items that run together: `rows` rows, each of `columns` vectors of `lanes` consecutive work-items.
struct Block {
  unsigned lanes = 1;
  unsigned columns = 1;
  unsigned rows = 1;
  unsigned pack = 1;  ///< With one lane: so many columns keep a value of vector type in one register. None may diverge.

  unsigned width() const { return lanes * columns; }
  unsigned size() const { return width() * rows; }
};

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Block& block);

/// How work-items map to blocks.
struct Mapping {
  Block block;
  bool whole_group = false;      ///< Ask only what is the same in all of a group. The block means nothing then.
  bool linear = false;           ///< Lanes run along the local linear id, and the other ids are computed from it.
  unsigned row_multiple = 1;     ///< Divides the group's size in dimension 0...
  unsigned origin_multiple = 1;  ///< ...and its first global id.
  bool one_row = false;
  /// Assume the likely shapes that can be tested before the block starts.
  bool optimistic = false;
};

/// Finds the shape of every value of a normalised item function, and where its work-items part ways.
class ShapeAnalysis {
 public:
  ShapeAnalysis(const ControlTree& tree, const Mapping& mapping);

  const ControlTree& tree() const { return tree_; }
  const Mapping& mapping() const { return mapping_; }
  Shape operator[](const llvm::Value* value) const;
  /// What an optimistic analysis relies on.
  llvm::ArrayRef<llvm::Instruction*> assumptions() const { return assumptions_.getArrayRef(); }

  bool has_divergence() const { return !divergent_branches_.empty(); }
  bool branch_diverges(const llvm::BasicBlock* block) const { return divergent_branches_.contains(block); }
  /// Lanes may leave the loop in different iterations, or by different ways.
  bool loop_diverges(const llvm::Loop* loop) const { return divergent_loops_.contains(loop); }
  /// Lanes may come to the block by different ways.
  bool join_diverges(const llvm::BasicBlock* block) const { return divergent_joins_.contains(block); }
  /// Only some of the lanes that ran the block's dominator may come to it.
  bool is_partial(const llvm::BasicBlock* block) const { return partial_.contains(block); }
  /// Only some of all lanes may come to it.
  bool is_masked(const llvm::BasicBlock* block) const;

 private:
  Shape parameter_shape(unsigned index) const;
  Shape shape_of(llvm::Instruction& instruction);
  Shape phi_shape(const llvm::PHINode& phi) const;
  std::optional<Shape> assume(llvm::Instruction& instruction, llvm::SmallVector<Shape> operands);
  bool spread_divergence(const llvm::BasicBlock* block);

  /// What a value depends on, if it can be computed before the block starts.
  enum Origin : uint8_t { kUnknown, kGroup, kLocalIds, kGlobalIds };
  Origin origin_of(const llvm::Value* value);

  const ControlTree& tree_;
  Mapping mapping_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::DenseMap<const llvm::Value*, Origin> origins_;
  llvm::SetVector<llvm::Instruction*> assumptions_;
  llvm::SmallPtrSet<const llvm::Instruction*, 8> unsettled_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 8> divergent_branches_, divergent_joins_, partial_, influenced_;
  llvm::SmallPtrSet<const llvm::Loop*, 4> divergent_loops_;
};

}  // namespace heddle::compiler
