#pragma once
#include <llvm/ADT/Twine.h>
#include <llvm/Support/ErrorHandling.h>

namespace heddle::compiler {

/// An assertion for all builds. A failure ends the compiler's process, and the driver asks again for less.
inline void ensure(bool condition, const llvm::Twine& what_must_hold) {
  if (!condition) [[unlikely]]
    llvm::reportFatalInternalError("internal compiler error: expected that " + what_must_hold);
}

}  // namespace heddle::compiler
