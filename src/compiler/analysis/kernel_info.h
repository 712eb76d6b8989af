#pragma once
#include <llvm/IR/Function.h>

#include "protocol/module.h"

namespace heddle::compiler {

inline bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

/// Describes a kernel of a Heddle IR module, and lays out its argument block.
protocol::KernelInfo describe_kernel(llvm::Function& kernel);

}  // namespace heddle::compiler
