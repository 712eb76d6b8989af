#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Turns barriers and sub-group exchanges into calls of the host, which switches between work-items. The calls are
/// numbered so that those who took different ways through a branch or a round of a loop meet again after it.
void switch_at_synchronisation(llvm::Function& kernel);

/// Lets the others run after each access that may be part of a wait.
void switch_after_polling(llvm::Function& function);

}  // namespace heddle::compiler
