#pragma once
#include "compiler/base/optimiser.h"

namespace heddle::compiler::nvptx {

/// The assembler goes wrong on a loop with several entrances: it may keep one counter for the whole warp, or not bring
/// the warp together before a barrier. This gives each loop one, and keeps the back end from making more. Run it last.
void make_loops_reducible(llvm::Function& function, Optimiser& optimiser);

}  // namespace heddle::compiler::nvptx
