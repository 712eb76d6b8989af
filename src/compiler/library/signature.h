#pragma once
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace heddle::compiler::library {

/// What a mangled name says of a parameter. For a pointer, the other members describe what it points to.
struct Parameter {
  enum class Kind : uint8_t { Signed, Unsigned, Float, Other };
  Kind kind = Kind::Other;
  unsigned bits = 0;
  unsigned lanes = 1;
  bool pointer = false;
  llvm::StringRef name;  ///< Of an image, an enumeration or the like: "ocl_image2d_ro".
};

struct Signature {
  llvm::StringRef name;
  llvm::SmallVector<Parameter, 4> parameters;  ///< Empty if the name is not mangled.
};

/// Reads the part of the Itanium mangling that OpenCL's built-ins use. The result points into `symbol`.
std::optional<Signature> parse_signature(llvm::StringRef symbol);

}  // namespace heddle::compiler::library
