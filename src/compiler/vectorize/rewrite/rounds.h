#pragma once
#include "compiler/base/optimiser.h"

namespace heddle::compiler {

/// In a grid-stride loop, a few work-items at a time would touch a cache line here and another far away, which defeats
/// the prefetcher and crowds one cache set. This puts a barrier in the first such loop of a prepared kernel, so that
/// the whole group reads one long run in each round. Work-items may still leave the loop at different times.
/// Returns whether there was such a loop.
bool run_far_strides_in_rounds(llvm::Function& kernel, Optimiser& optimiser);

}  // namespace heddle::compiler
