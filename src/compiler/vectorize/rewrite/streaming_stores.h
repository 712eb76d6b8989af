#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Marks the stores to buffers that the kernel never reads. Far too large for the caches, they are best written past
/// them.
void mark_streaming_stores(llvm::Function& kernel);

}  // namespace heddle::compiler
