#pragma once
#include <llvm/IR/Function.h>

#include "compiler/base/optimiser.h"

namespace heddle::compiler {

/// Turns OpenCL's vector types into scalars, and block copies and fills into loads and stores, so that every value can
/// be widened across work-items by itself. Short vectors of bytes move through memory as one integer.
void split_vectors(llvm::Function& function, Optimiser& optimiser);

}  // namespace heddle::compiler
