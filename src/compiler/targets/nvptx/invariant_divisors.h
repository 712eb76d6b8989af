#pragma once
#include "compiler/base/optimiser.h"

namespace heddle::compiler::nvptx {

/// A 64-bit division is a long subroutine. Where a loop divides by one value throughout, this divides once before it,
/// and multiplies inside: with i = (2^64 - 1) / d, the high half of n * i is n / d or one less.
void multiply_by_reciprocals(llvm::Function& function, Optimiser& optimiser);

}  // namespace heddle::compiler::nvptx
