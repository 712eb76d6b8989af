#pragma once
#include <llvm/IR/Function.h>
#include <llvm/Support/Error.h>

#include "compiler/base/pipeline.h"
#include "protocol/request.h"

namespace heddle::compiler {

/// Compiles a Heddle IR kernel, whose module holds nothing else, to PTX for the request's `sm_` target.
llvm::Expected<protocol::KernelCode> generate_ptx(llvm::Function& kernel, const protocol::Request& request,
                                                  const StageControls& controls, std::string& log);

}  // namespace heddle::compiler
