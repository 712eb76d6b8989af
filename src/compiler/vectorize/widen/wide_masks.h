#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// For CPUs with no mask registers. The back end packs a vector of i1 that crosses blocks into narrow lanes, and
/// unpacks it at every use. This carries such masks as 32-bit lanes instead. Run it last: InstCombine undoes it.
void carry_masks_wide(llvm::Function& function);

}  // namespace heddle::compiler
