#pragma once
#include "compiler/prepare/prepare.h"

namespace heddle::compiler {

/// Makes an entry point for one work-item (protocol/reference_abi.h) from a kernel that is only linked. It infers
/// nothing and optimises nothing, so that it cannot be wrong in the same way as the fast code.
llvm::Function& make_reference(const PreparedKernel& kernel, Pipeline& pipeline, protocol::KernelCode& code);

}  // namespace heddle::compiler
