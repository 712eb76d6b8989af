#pragma once
#include "compiler/vectorize/shape_analysis.h"

namespace heddle::compiler {

/// Turns `table[index] += value`, at a scattered address, into one single-thread atomic. Widened, that is one
/// instruction for each lane, rather than a gather and a scatter. Keeps the control flow, and returns whether it
/// changed anything.
bool fuse_scattered_updates(const ControlTree& tree, const ShapeAnalysis& shapes);

/// Whether no other thread can come between the steps of this atomic: it is such an update, or on local memory, which
/// belongs to the thread that runs the group.
bool is_thread_private_atomic(const llvm::Instruction& instruction);

/// Turns those atomics into plain loads and stores.
void lower_thread_private_atomics(llvm::Function& function);

}  // namespace heddle::compiler
