#pragma once
#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instruction.h>

namespace heddle::compiler {

/// Guesses how far a value of a prepared kernel moves from one work-item to its neighbour in a dimension. It is for
/// choices that come before shapes are known, and only speed may depend on it.
class Steps {
 public:
  /// What to make of an index that comes from memory or from a real number.
  enum Guess : uint8_t {
    kScattered,  ///< It may be anywhere.
    kSmooth,     ///< A real number moves as its operands do, and what was loaded is left out of account.
  };

  explicit Steps(unsigned dimension, Guess guess = kScattered) : dimension_(dimension), guess_(guess) {}
  double of(llvm::Value* value, unsigned depth = 0);

 private:
  double compute(llvm::Instruction& instruction, unsigned depth);

  unsigned dimension_;
  Guess guess_;
  llvm::DenseMap<const llvm::Value*, double> steps_;
};

}  // namespace heddle::compiler
