#pragma once
#include <llvm/IR/Function.h>
#include <llvm/Support/Error.h>

#include "protocol/request.h"

namespace heddle::compiler {

/// Compiles a Heddle IR kernel, whose module holds nothing else, to PTX for the request's `sm_` target.
llvm::Expected<protocol::KernelCode> generate_gpu_code(llvm::Function& kernel, const protocol::Request& request,
                                                       std::string& log);

}  // namespace heddle::compiler
