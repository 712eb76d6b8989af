#pragma once
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include "protocol/features.h"
#include "protocol/module.h"

namespace heddle::compiler {

/// Finishes a linked module: refuses what a kernel cannot run (undefined names, recursion), and describes its kernels.
llvm::Expected<protocol::Module> make_executable(llvm::Module& module, const protocol::Features& device);

}  // namespace heddle::compiler
