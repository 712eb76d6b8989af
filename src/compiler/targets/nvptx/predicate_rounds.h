#pragma once
#include "compiler/base/optimiser.h"

namespace heddle::compiler::nvptx {

/// Makes each loop with gpu::kPredicateRounds run sixteen rounds at once and without branches, so that all their loads
/// are under way together, and a warp has no remainder to run. Rounds past the end load nothing, and their results are
/// dropped. A row that starts at a multiple of 16 bytes is read 16 bytes at a time, which cannot cross into a further
/// page. Run it late: it blinds the optimiser.
void predicate_rounds(llvm::Function& function, Optimiser& optimiser);

}  // namespace heddle::compiler::nvptx
