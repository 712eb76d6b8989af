#pragma once
#include <llvm/Support/Error.h>

#include <string>

namespace heddle::compiler {

/// Links object files into a shared object, with no file on disk and no system linker.
llvm::Expected<std::string> link_shared_object(llvm::ArrayRef<std::string> objects);

}  // namespace heddle::compiler
