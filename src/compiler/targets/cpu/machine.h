#pragma once
#include <llvm/Support/Error.h>

#include "compiler/base/target.h"

namespace heddle::compiler {

/// These are as in protocol::Request. With no features given, "host" has those of this process's processor.
llvm::Expected<Target> cpu_target(llvm::StringRef name, llvm::ArrayRef<std::string> host_features);

}  // namespace heddle::compiler
