#pragma once
#include <llvm/IR/Function.h>

#include "compiler/base/target.h"

namespace heddle::compiler {

/// Folds `x > constant` where x is made of small integers and constants, as the angles of a Fourier transform are. That
/// drops the built-ins' paths for huge arguments. Returns whether anything changed.
bool fold_tests_for_huge_values(llvm::Function& function, const Target& target);

}  // namespace heddle::compiler
