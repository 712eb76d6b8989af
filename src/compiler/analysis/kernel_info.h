#pragma once
#include <llvm/IR/Function.h>

#include "compiler/base/primitives.h"
#include "protocol/module.h"

namespace heddle::compiler {

inline bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

/// Adds what a kernel that calls the primitive must be taken to do.
void note_primitive(Primitive primitive, protocol::KernelInfo& info);

/// Describes a kernel of a Heddle IR module, and lays out its argument block.
protocol::KernelInfo describe_kernel(llvm::Function& kernel);

}  // namespace heddle::compiler
