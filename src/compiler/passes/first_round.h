#pragma once
#include "compiler/base/optimiser.h"

namespace heddle::compiler {

/// A grid-stride loop over several dimensions wraps each index back to the work-item's id, so its accesses look
/// scattered. Yet in its first round the indices are the ids, and with a work-item for each element there is no other
/// round. SYCL puts such a loop around every kernel whose range it rounds up. This peels that round, which holds for
/// any loop in which the work-items do not meet. Returns whether there was such a loop.
bool peel_first_round(llvm::Function& kernel, Optimiser& optimiser);

}  // namespace heddle::compiler
