#pragma once
#include <llvm/Analysis/AliasAnalysis.h>

#include <vector>

#include "compiler/analysis/linear_address.h"
#include "compiler/vectorize/analysis/shape_analysis.h"
#include "protocol/launch_class.h"

namespace heddle::compiler {

/// Finds the shapes that one address, and the values that it is made from, have in most blocks. See likely_shape().
class LikelyShapes {
 public:
  explicit LikelyShapes(const ShapeAnalysis& shapes) : LikelyShapes(shapes, shapes.mapping().block.width()) {}
  /// Across only so many lanes.
  LikelyShapes(const ShapeAnalysis& shapes, unsigned width) : shapes_(shapes), width_(width) {}
  Shape of(const llvm::Value* value);

 private:
  const ShapeAnalysis& shapes_;
  unsigned width_;
  llvm::DenseMap<const llvm::Value*, Shape> likely_;
  unsigned visited_ = 0;
};

/// Loads, or stores, of neighbouring elements of one size, such as a struct's fields. Lowest address first.
struct AccessRun {
  llvm::SmallVector<llvm::Instruction*, 4> members;
  llvm::Instruction* leader = nullptr;  ///< Where all may be done: the first load or the last store.
};

/// The size of a plain load or store whose values fill a vector's lanes exactly, or 0.
unsigned element_size(const llvm::Instruction& instruction);

/// Whether no other thread can come between the steps of this atomic: it is a fused update, or on local memory, which
/// belongs to the thread that runs the group.
bool is_thread_private_atomic(const llvm::Instruction& instruction);

/// Whether the access stays in an object of at most 1 GiB. One with no tag goes through a pointer from memory.
bool is_in_small_object(const llvm::Instruction& access, const protocol::LaunchClass& launch);

/// Finds the runs in a block whose members, one by one, would each be strided or gathered.
std::vector<AccessRun> find_access_runs(llvm::BasicBlock& block, const ShapeAnalysis& shapes, llvm::AAResults& aliases);

}  // namespace heddle::compiler
