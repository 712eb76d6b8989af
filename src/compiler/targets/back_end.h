#pragma once
#include "compiler/base/pipeline.h"

namespace heddle::compiler {

/// These verify the module first.
llvm::Expected<std::string> run_back_end(llvm::Module& module, llvm::CodeGenFileType type, Pipeline& pipeline);
llvm::Expected<std::string> llvm_text(const llvm::Module& module);

}  // namespace heddle::compiler
