#pragma once
#include <llvm/ADT/StringRef.h>

#include <string>

namespace heddle::compiler::nvptx {

/// Respells the valid PTX that NVIDIA's assembler (13.0) gets wrong.
std::string avoid_assembler_faults(llvm::StringRef ptx);

}  // namespace heddle::compiler::nvptx
