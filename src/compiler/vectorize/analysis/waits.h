#pragma once
#include <llvm/ADT/SmallVector.h>
#include <llvm/Analysis/LoopInfo.h>

namespace heddle::compiler {

/// The atomic and volatile accesses in the loop that decide when it ends.
llvm::SmallVector<const llvm::Instruction*> awaited_accesses(const llvm::Loop& loop);

/// Whether the loop may go on until another work-item has got further.
bool may_wait(const llvm::Loop& loop);
bool has_waits(llvm::Function& kernel);

}  // namespace heddle::compiler
