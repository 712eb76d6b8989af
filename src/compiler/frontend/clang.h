#pragma once
#include <llvm/IR/Module.h>

#include "compiler/frontend/options.h"
#include "protocol/request.h"

namespace heddle::compiler {

/// Compiles the request's source to Heddle IR, or returns null. Fills in the response's log and dependencies.
std::unique_ptr<llvm::Module> compile_source(const protocol::Request& request, const BuildOptions& options,
                                             llvm::LLVMContext& context, protocol::Response& response);

}  // namespace heddle::compiler
