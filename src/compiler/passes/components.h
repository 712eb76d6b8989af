#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Clang assigns to `v.x` by loading the vector and storing all of it, which would undo another work-item's store to
/// `v.y`. Run this on unoptimised code: afterwards only the assigned components of shared memory are stored. A whole
/// vector of three gets zero for its padding, so that every variant leaves the same bytes.
void narrow_component_stores(llvm::Function& function);

/// The same for reads, so that checked mode does not take them for races.
void narrow_component_loads(llvm::Function& function);

}  // namespace heddle::compiler
