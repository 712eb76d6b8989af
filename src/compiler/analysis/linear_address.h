#pragma once
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Value.h>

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

}  // namespace heddle::compiler
