#pragma once
#include <llvm/Support/Error.h>

#include <string>

namespace heddle::compiler {

/// Links one object file into a shared object, with no file on disk and no system linker.
llvm::Expected<std::string> link_shared_object(llvm::StringRef object);

}  // namespace heddle::compiler
