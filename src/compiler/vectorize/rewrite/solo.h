#pragma once
#include "compiler/prepare/prepare.h"

/// A kernel that does little but update global memory atomically can be faster on one thread with plain instructions
/// than on several that lock, and pass cache lines to and fro. That is right if the host cannot watch its buffers, no
/// other kernel with atomics runs meanwhile, and it never waits for another work-item.
namespace heddle::compiler {

/// See KernelCode::solo_gain. 0 if a solo plan would be wrong, or has no chance.
uint32_t estimate_solo_gain(const PreparedKernel& kernel);

/// Makes the atomics on global memory private to the thread, and its `volatile` loads plain: nobody else writes.
void make_solo(llvm::Function& kernel);

}  // namespace heddle::compiler
