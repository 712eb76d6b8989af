#pragma once
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Function.h>

#include "compiler/base/optimiser.h"

namespace heddle::compiler {

/// Unrolls each loop, inner ones first, as many times as `count_for` says; 0 leaves it alone.
/// Returns whether any was unrolled.
bool unroll_loops(llvm::Function& function, Optimiser& optimiser,
                  llvm::function_ref<unsigned(llvm::Loop&, llvm::ScalarEvolution&)> count_for);

/// Fully unrolls the loops of constant length that are small, or whose unrolling lets a private array live in
/// registers, or that ask for it. Widening multiplies whatever is copied here, so the limits are low.
/// Returns whether anything changed.
bool unroll_small_loops(llvm::Function& function, Optimiser& optimiser);

}  // namespace heddle::compiler
