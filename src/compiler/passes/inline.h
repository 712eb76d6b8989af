#pragma once
#include <llvm/IR/Function.h>

#include "compiler/base/module_io.h"
#include "compiler/base/optimiser.h"
#include "protocol/launch_class.h"

namespace heddle::compiler {

/// Inlines callees into the kernel from the top down, so that constant arguments and image formats prune each callee
/// as it is copied. A call stays if its callee is `noinline`, or if copying would pass a size budget, which favours
/// loops; but never if the callee synchronises or uses local memory, which only the kernel can reach. Deletes what
/// is no longer called.
void inline_callees(llvm::Function& kernel, const protocol::LaunchClass& launch, const CodeOptions& options,
                    Optimiser& optimiser);

}  // namespace heddle::compiler
