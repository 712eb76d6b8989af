#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler {

/// Makes Clang's debug information for SPIR fit for a debugger on a CPU: no address spaces in locations, and a
/// kernel's body has the kernel's name.
void flatten_debug_info(llvm::Module& module);

/// Gives each source variable a place on the stack that follows its value, so that a debugger can always print it.
void pin_debug_variables(llvm::Function& function);

/// Says again where each variable is after every barrier, since another work-item has run in between.
void redeclare_after_barriers(llvm::Function& function);

}  // namespace heddle::compiler
