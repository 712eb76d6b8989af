#pragma once
#include <llvm/Support/Error.h>

#include "compiler/base/target.h"

namespace heddle::compiler {

/// These are as in protocol::Request. With no features given, "host" has those of this process's processor.
/// A kernel that `needs_subnormals` cannot use a vector unit that flushes them.
llvm::Expected<Target> cpu_target(llvm::StringRef name, llvm::ArrayRef<std::string> host_features,
                                  bool needs_subnormals);

}  // namespace heddle::compiler
