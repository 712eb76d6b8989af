#pragma once
#include <llvm/ADT/StringRef.h>

#include <string>

namespace heddle::compiler::nvptx {

/// PTX lets a store take the low bits of a wider register, and LLVM relies on that. But if a floating-point instruction
/// wrote the register, NVIDIA's assembler (13.0) converts its value to an integer instead. So each such operand goes
/// through an `and` here.
std::string mask_narrow_stores(llvm::StringRef ptx);

}  // namespace heddle::compiler::nvptx
