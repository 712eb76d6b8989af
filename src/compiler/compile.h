#pragma once
#include <llvm/ADT/STLFunctionalExtras.h>

#include "protocol/request.h"

namespace heddle::compiler {

/// The whole compiler. It changes the process's working directory to the request's.
protocol::Response answer(const protocol::Request& request);

/// The same, but sooner: it frees its memory only after `deliver` has the response.
void answer(const protocol::Request& request, llvm::function_ref<void(protocol::Response)> deliver);

}  // namespace heddle::compiler
