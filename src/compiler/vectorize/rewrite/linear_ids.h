#pragma once
#include "compiler/vectorize/item/item_function.h"

namespace heddle::compiler {

/// Computes the other ids from the local linear id. The global id parameters then give the group's origin.
void derive_ids_from_item(llvm::Function& region, const protocol::LaunchClass& launch);

}  // namespace heddle::compiler
