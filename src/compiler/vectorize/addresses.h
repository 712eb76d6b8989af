#pragma once
#include <llvm/Analysis/AliasAnalysis.h>

#include <vector>

#include "compiler/vectorize/shape_analysis.h"

namespace heddle::compiler {

/// A pointer as root + offset + the sum of its terms.
struct LinearAddress {
  struct Term {
    llvm::Value* index;
    bool is_signed;  ///< How an index of less than 64 bits is extended.
    int64_t scale;
    bool operator==(const Term&) const = default;
  };

  llvm::Value* root = nullptr;
  llvm::SmallVector<Term, 2> terms;
  int64_t offset = 0;

  /// With a `depth`, sums and constant multiples are taken apart so far, to show which addresses are neighbours.
  explicit LinearAddress(llvm::Value* pointer, unsigned depth = 0);
  /// Whether the two differ only in their offsets.
  bool has_base_of(const LinearAddress& other) const;
};

/// Finds the shapes that one address, and the values that it is made from, have in most blocks. See likely_shape().
class LikelyShapes {
 public:
  explicit LikelyShapes(const ShapeAnalysis& shapes) : shapes_(shapes) {}
  Shape of(const llvm::Value* value);

 private:
  const ShapeAnalysis& shapes_;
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

/// Finds the runs in a block whose members, one by one, would each be strided or gathered.
std::vector<AccessRun> find_access_runs(llvm::BasicBlock& block, const ShapeAnalysis& shapes, llvm::AAResults& aliases);

}  // namespace heddle::compiler
