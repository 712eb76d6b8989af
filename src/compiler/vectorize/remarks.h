#pragma once
#include <llvm/IR/Instruction.h>

#include <map>
#include <string>
#include <tuple>

namespace heddle::compiler {

/// What the vectoriser decided and what it cost, by source line, for `heddle explain`.
class Remarks {
 public:
  /// About the kernel as a whole.
  void add(const llvm::Twine& text) { summary_ += ("  " + text + "\n").str(); }
  void add(const llvm::Instruction& place, llvm::StringRef kind, llvm::StringRef advice);
  std::string text() const;

 private:
  std::string summary_;
  std::map<std::tuple<std::string, unsigned, unsigned, std::string>, std::string> lines_;
};

}  // namespace heddle::compiler
