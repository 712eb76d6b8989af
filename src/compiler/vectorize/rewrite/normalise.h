#pragma once
#include "compiler/base/optimiser.h"

namespace heddle::compiler {

/// Makes the control flow reducible, with two-way branches and loops in LCSSA form that have one exit block each.
void normalise_control_flow(llvm::Function& function, Optimiser& optimiser);

}  // namespace heddle::compiler
