#pragma once
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// The reads of memory that a work-item may write with no barrier in between. Work-items can then see different values
/// at one address. That is no race if only one of them uses its value, as when LLVM has hoisted a load out of a branch.
llvm::SmallPtrSet<const llvm::Instruction*, 8> find_unsettled_reads(const llvm::Function& function);

}  // namespace heddle::compiler
