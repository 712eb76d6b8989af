#pragma once
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>
#include "compiler/base/module_io.h"
#include "compiler/base/primitives.h"
#include "compiler/base/target.h"

namespace heddle::compiler {

struct BuiltinOptions {
  const Target& target;
  CodeOptions code;
};

/// Whether link_builtins() can define this declaration.
bool is_builtin(const llvm::Function& declaration);

/// What a built-in needs beyond its arguments.
struct BuiltinNeeds {
  llvm::SmallVector<Primitive> primitives;
  bool group_memory = false;
  bool atomics = false;
};

/// Found by writing out its body. Empty if it is no built-in.
std::optional<BuiltinNeeds> needs_of_builtin(const llvm::Function& declaration);

/// Defines every built-in that a Heddle IR module calls. Afterwards only primitives and LLVM intrinsics are
/// undefined. The definitions are internal and not yet inlined; the module keeps its address spaces.
llvm::Error link_builtins(llvm::Module& module, const BuiltinOptions& options);

}  // namespace heddle::compiler
