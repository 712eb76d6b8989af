#pragma once
#include <string>

#include "protocol/request.h"

namespace heddle {

struct CompilerProgram {
  std::string path;      ///< Empty if none is installed.
  std::string identity;  ///< Changes whenever the program does.
};

/// Finds heddle-compiler, without starting it.
const CompilerProgram& installed_compiler();

/// Has a child process answer. Its crash comes back as a failure with a log that must not be cached.
protocol::Response ask_compiler(const protocol::Request& request);

}  // namespace heddle
