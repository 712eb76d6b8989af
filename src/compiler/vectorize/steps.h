#pragma once
#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instruction.h>

namespace heddle::compiler {

/// Guesses how far a value of a prepared kernel moves from one work-item to its neighbour in a dimension. It is for
/// choices that come before shapes are known, and only speed may depend on it.
class Steps {
 public:
  explicit Steps(unsigned dimension) : dimension_(dimension) {}
  double of(llvm::Value* value, unsigned depth = 0);

 private:
  double compute(llvm::Instruction& instruction, unsigned depth);

  unsigned dimension_;
  llvm::DenseMap<const llvm::Value*, double> steps_;
};

}  // namespace heddle::compiler
