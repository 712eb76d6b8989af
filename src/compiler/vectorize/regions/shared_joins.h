#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// A region has its own copy of all that it can reach. Where barriers are conditional, each can be followed by any
/// later one, and the copies would grow with the square of their number. This adds barriers to a normalised item
/// function, where the ways from several barriers meet and the whole group comes together.
void cut_at_shared_joins(llvm::Function& item_function);

}  // namespace heddle::compiler
