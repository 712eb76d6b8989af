#pragma once
#include <llvm/IR/IRBuilder.h>

#include "compiler/vectorize/analysis/shape.h"

namespace heddle::compiler {

/// Emits the run-time test that some values of one row have their likely shapes. It computes them for the first and
/// the last lane only: each such operation is monotonic, so the lanes between can do nothing else.
class ShapeTest {
 public:
  struct Ends {
    llvm::Value* first;
    llvm::Value* last;
  };
  /// Lane 0 of a value that is exact and at hand, or null if it must be computed from its operands.
  using Leaf = llvm::function_ref<llvm::Value*(llvm::Value*)>;
  using ShapeOf = llvm::function_ref<Shape(const llvm::Value*)>;

  ShapeTest(llvm::IRBuilderBase& builder, unsigned width, Leaf leaf, ShapeOf shape_of)
      : builder_(builder), width_(width), leaf_(leaf), shape_of_(shape_of), holds_(builder.getTrue()) {}

  /// Adds the value, and all that it depends on, to the test.
  /// With `may_wrap`, an index that an address extends goes untested.
  Ends add(llvm::Value* value, bool may_wrap = false);
  llvm::Value* holds() const { return holds_; }

 private:
  void require(llvm::Value* condition) { holds_ = builder_.CreateAnd(condition, holds_); }
  void check(const llvm::Instruction& instruction, const Ends& result, llvm::ArrayRef<Ends> operands);
  llvm::Value* last_lane(llvm::Value* first, int64_t stride);

  llvm::IRBuilderBase& builder_;
  unsigned width_;
  Leaf leaf_;
  ShapeOf shape_of_;
  llvm::Value* holds_;
  llvm::DenseMap<std::pair<llvm::Value*, unsigned>, Ends> ends_;  // By value, and whether it was allowed to wrap.
};

/// Lane 0 of a strided result, from lane 0 of the operands. That lane may be off, so nothing may be assumed of it.
llvm::Value* first_lane(llvm::IRBuilderBase& builder, const llvm::Instruction& instruction,
                        llvm::ArrayRef<llvm::Value*> operands);

}  // namespace heddle::compiler
