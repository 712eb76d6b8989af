#pragma once
#include <llvm/IR/Function.h>

/// Where arithmetic flushes subnormals, `x * 1` is not `x`. LLVM takes it to be, and whether it sees the 1 depends on
/// the variant. These two keep the flush, and so the same bits in all variants.
namespace heddle::compiler {

/// Marks each `float` result that could be seen as bits. Run it before optimising.
void mark_flushes(llvm::Function& function);

/// Removes the marks, and makes a multiplication of each whose arithmetic has gone. Run it last.
void restore_flushes(llvm::Function& function);

}  // namespace heddle::compiler
