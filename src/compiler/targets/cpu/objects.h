#pragma once
#include "compiler/base/pipeline.h"

namespace heddle::compiler {

struct Objects {
  std::vector<std::string> files;  ///< To be linked together.
  uint64_t stack_bytes = 0;        ///< See StackMeter.
};

/// Runs the back end on a module's functions, on up to `cores` threads. The module is of no use afterwards.
llvm::Expected<Objects> emit_objects(llvm::Module& module, unsigned cores, Pipeline& pipeline);

}  // namespace heddle::compiler
