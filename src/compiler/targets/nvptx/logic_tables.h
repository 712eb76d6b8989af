#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler::nvptx {

/// One instruction computes any bitwise function of three words from its truth table. The assembler finds that only
/// while the expression names each word once or twice, so a majority costs it two. This writes out the table for longer
/// ones. Run it late: it blinds the optimiser.
void use_logic_tables(llvm::Function& function);

}  // namespace heddle::compiler::nvptx
