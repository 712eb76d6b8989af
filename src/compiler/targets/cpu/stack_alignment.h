#pragma once
#include <llvm/IR/Module.h>

/// x86-64 aligns the stack to 16 bytes, and the back end spills wider vectors wherever that puts them. Most would lie
/// across two cache lines, which makes a loop that spills up to half as slow again.
namespace heddle::compiler {

/// Lets all functions count on an aligned stack. A machine takes this from the first module that it sees, so it is for
/// every module, before any pass.
void assume_aligned_stack(llvm::Module& module);

/// The function that the runtime is to call for `entry`, which makes that true.
llvm::Function& align_stack_for(llvm::Function& entry);

}  // namespace heddle::compiler
