#pragma once
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "compiler/base/module_io.h"

namespace heddle::compiler {

struct BuildOptions {
  std::string standard;                      ///< The value of -cl-std in upper case, or empty.
  std::vector<std::string> clang_arguments;  ///< For Clang's cc1.
  CodeOptions code;
  bool debug_info = false;
  bool uniform_groups = false;
  bool create_library = false;
  std::string warnings;  ///< For the build log.
};

enum class OptionSet : uint8_t { Compile, Link };

/// Parses the options of a build, compile or link call. The error names the option at fault.
llvm::Expected<BuildOptions> parse_options(llvm::StringRef text, OptionSet set);

}  // namespace heddle::compiler
