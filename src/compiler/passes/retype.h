#pragma once
#include <llvm/IR/Module.h>

#include <array>

namespace heddle::compiler {

/// Replaces Clang's target types for images, samplers, events and the like, as Heddle IR requires.
void replace_opaque_types(llvm::Module& module);

/// Renumbers address spaces: `spaces[old]` is the new number. Globals and functions may be replaced by new ones of
/// the same name.
void renumber_address_spaces(llvm::Module& module, const std::array<unsigned, 5>& spaces);

}  // namespace heddle::compiler
