#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler {

/// If the module uses `half`, defines the two conversions that the back end calls for all arithmetic on it. They count
/// on subnormal floats.
void define_half_routines(llvm::Module& module);

}  // namespace heddle::compiler
