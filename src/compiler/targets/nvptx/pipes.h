#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler::nvptx {

/// Shifts, logic and integer additions share one pipe, which takes a warp every other cycle, and multiplications have
/// another. In long blocks of the first kind, as hashes and ciphers have, this writes x + y as x * 1 + y, with a 1
/// that the assembler cannot see. Run it on the PTX kernel, last: it blinds the optimiser.
void balance_pipes(llvm::Function& entry);

}  // namespace heddle::compiler::nvptx
