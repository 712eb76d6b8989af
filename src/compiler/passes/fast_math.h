#pragma once
#include "compiler/base/optimiser.h"
#include "compiler/base/target.h"

namespace heddle::compiler {

/// Makes the rewrites that fast math allows, and then takes the licence away. Run it before anything that depends on
/// the launch class or the plan: every variant of a kernel then computes with the same operations, and gives the same
/// bits.
void settle_fast_math(llvm::Function& function, const Target& target, Optimiser& optimiser);

}  // namespace heddle::compiler
