#pragma once
#include <llvm/Support/Error.h>

#include "compiler/base/target.h"

namespace heddle::compiler {

/// `name` is a CPU target of protocol::Request.
llvm::Expected<Target> cpu_target(llvm::StringRef name);

}  // namespace heddle::compiler
