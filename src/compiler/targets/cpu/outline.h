#pragma once
#include <llvm/IR/Module.h>

#include "compiler/base/optimiser.h"

namespace heddle::compiler {

/// Moves large loops and branches into functions of their own, so that several threads can run the back end.
/// A part has one entrance, and takes and returns by value all that crosses its border, so it computes the same.
/// It is chosen only if it works much longer than its call takes. Functions with line tables stay whole.
void outline_parts(llvm::Module& module, Optimiser& optimiser);

}  // namespace heddle::compiler
