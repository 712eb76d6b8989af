#pragma once
#include "compiler/base/optimiser.h"

namespace heddle::compiler::nvptx {

/// Unrolls loops of constant length fully, up to a size that a GPU's instruction cache holds, and other small inner
/// loops in part, so that their loads overlap and merge.
void unroll_loops(llvm::Function& function, bool few_threads, Optimiser& optimiser);

}  // namespace heddle::compiler::nvptx
