#pragma once
#include <llvm/IR/Function.h>

#include "compiler/base/target.h"

namespace heddle::compiler {

/// Spells out, in arithmetic that vectors have too, the operations that `target` lacks and that the back end would do
/// lane by lane, mostly in a library. The results are exact. Run it last, since the optimiser and the vectoriser know
/// the operations better than their parts. True if it changed anything.
bool expand_missing_instructions(llvm::Function& function, const Target& target);

}  // namespace heddle::compiler
