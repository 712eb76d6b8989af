#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler {

/// Takes away the function pointers that Clang makes for blocks. A block that is enqueued is a kernel of its own, which
/// the runtime finds by name, so that name takes the place of its address. Other blocks are always called directly.
void name_enqueued_blocks(llvm::Module& module);

}  // namespace heddle::compiler
