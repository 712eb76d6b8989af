#include "compiler/base/remarks.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace heddle::compiler {
using namespace llvm;

void Remarks::add(const Instruction& place, StringRef kind, StringRef advice) {
  if (is_rival_) return;
  const DILocation* location = place.getDebugLoc().get();
  // A phi has no position of its own.
  if (!location || location->getLine() == 0)
    for (const Value* operand : place.operands())
      if (const auto* source = dyn_cast<Instruction>(operand); source && source->getDebugLoc())
        location = source->getDebugLoc().get();
  if (!location || location->getLine() == 0) return;
  lines_[{location->getFilename().str(), location->getLine(), location->getColumn(), kind.str()}] = advice;
}

std::string Remarks::text() const {
  std::string text = summary_;
  for (const auto& [key, advice] : lines_) {
    const auto& [file, line, column, kind] = key;
    text += (file + ":" + Twine(line) + ":" + Twine(column) + ": " + kind + ": " + advice + "\n").str();
  }
  return text;
}

}  // namespace heddle::compiler
