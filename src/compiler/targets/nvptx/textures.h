#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler::nvptx {

/// Turns the image routines' calls of `heddle.fetch.*` into texture instructions.
void lower_texture_fetches(llvm::Module& module);

}  // namespace heddle::compiler::nvptx
