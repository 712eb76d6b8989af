#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Adds constant offsets to a pointer in each block that uses the sum, where that is part of the instruction. Hoisted
/// out of the loops, the hundreds of them in a large kernel would each take a register, or a call's argument.
void sink_addresses(llvm::Function& function);

}  // namespace heddle::compiler
