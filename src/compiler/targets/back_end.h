#pragma once
#include "compiler/base/pipeline.h"

namespace heddle::compiler {

/// The packaged LLVM has no assertions, so invalid IR would become wrong code.
llvm::Error verify_finished(const llvm::Module& module);

/// For a module that has been verified. It writes to `machine`, so each thread needs its own.
llvm::Expected<std::string> emit_code(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type);

/// These verify the module first.
llvm::Expected<std::string> run_back_end(llvm::Module& module, llvm::CodeGenFileType type, Pipeline& pipeline);
llvm::Expected<std::string> llvm_text(const llvm::Module& module);

}  // namespace heddle::compiler
