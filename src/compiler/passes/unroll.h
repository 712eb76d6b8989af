#pragma once
#include <llvm/IR/Function.h>

#include "compiler/passes/optimiser.h"

namespace heddle::compiler {

/// Fully unrolls the loops of constant length that are small, or whose unrolling lets a private array live in
/// registers, or that ask for it. Widening multiplies whatever is copied here, so the limits are low.
/// Returns whether anything changed.
bool unroll_small_loops(llvm::Function& function, Optimiser& optimiser);

}  // namespace heddle::compiler
