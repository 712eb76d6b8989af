#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler {

/// Kernels often ask for their local id or size out of habit, pass it around and never use it. This removes such
/// questions from unoptimised code, so that a device may cut the range as it likes and needs one variant for all sizes.
void drop_unused_group_queries(llvm::Module& module);

}  // namespace heddle::compiler
