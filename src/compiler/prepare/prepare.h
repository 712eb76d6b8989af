#pragma once
#include <llvm/IR/Function.h>
#include <llvm/Support/Error.h>

#include "compiler/base/module_io.h"
#include "compiler/base/pipeline.h"
#include "protocol/launch_class.h"
#include "protocol/module.h"

namespace heddle::compiler {

struct PreparedKernel {
  llvm::Function* function = nullptr;
  protocol::KernelInfo info;
  protocol::LaunchClass launch;
  CodeOptions options;
  uint32_t sub_group_size = 1;
  protocol::CheckTables checks;
};

/// Settles what the program means: afterwards its module is for the target, and
/// only primitives are undefined. Nothing is inlined or specialised.
llvm::Expected<PreparedKernel> link_kernel(llvm::Function& kernel, const protocol::LaunchClass& launch,
                                           Pipeline& pipeline);

/// The steps that all targets share. Takes a Heddle IR kernel whose module holds nothing else, and leaves one
/// optimised function for a single work-item, specialised for the launch class, with the kernel's own parameters
/// (a struct or an image is a read-only pointer to its bytes). The target must still lower the primitives and the
/// local variables. Other functions remain only if they use neither.
llvm::Expected<PreparedKernel> prepare_kernel(llvm::Function& kernel, const protocol::LaunchClass& launch,
                                              Pipeline& pipeline);

}  // namespace heddle::compiler
