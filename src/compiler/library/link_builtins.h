#pragma once
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <cstdint>

namespace heddle::compiler {

struct BuiltinOptions {
  enum class Machine : uint8_t { X86, AArch64, Nvptx };
  Machine machine = Machine::X86;
  bool has_fma = true;
  bool relaxed_math = false;  ///< -cl-fast-relaxed-math or -cl-unsafe-math-optimizations
  bool correctly_rounded_divide_sqrt = false;
  bool has_slow_divider = false;  ///< A vector square root and division take longer than a dozen multiplications.
};

/// Whether link_builtins() can define this declaration.
bool is_builtin(const llvm::Function& declaration);

/// Defines every built-in that a Heddle IR module calls. Afterwards only primitives and LLVM intrinsics are
/// undefined. The definitions are internal and not yet inlined; the module keeps its address spaces.
llvm::Error link_builtins(llvm::Module& module, const BuiltinOptions& options);

}  // namespace heddle::compiler
