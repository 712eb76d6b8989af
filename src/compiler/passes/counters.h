#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// `int i` with `i += get_global_size(0)` is summed in 64 bits and cut back. LLVM would then widen the counter and
/// hide its stride behind shifts. Run this before instcombine: it makes such a sum in the counter's own type.
void narrow_counters(llvm::Function& function);

}  // namespace heddle::compiler
