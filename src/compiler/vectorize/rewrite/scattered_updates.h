#pragma once
#include "compiler/vectorize/analysis/shape_analysis.h"

namespace heddle::compiler {

/// Turns `table[index] += value`, at a scattered address, into one single-thread atomic. Widened, that is one
/// instruction for each lane, rather than a gather and a scatter. Keeps the control flow.
void fuse_scattered_updates(const ControlTree& tree, const ShapeAnalysis& shapes);

/// Turns the atomics that are private to a thread into plain loads and stores.
void lower_thread_private_atomics(llvm::Function& function);

}  // namespace heddle::compiler
