#pragma once
#include <llvm/IR/Function.h>
#include <llvm/Support/Error.h>

#include "compiler/base/pipeline.h"
#include "protocol/request.h"

namespace heddle::compiler {

/// Makes a shared object, or the text that the request asks for, from a Heddle IR kernel.
llvm::Expected<protocol::KernelCode> generate_cpu_code(llvm::Function& kernel, const protocol::Request& request,
                                                       const StageControls& controls, std::string& log);

}  // namespace heddle::compiler
