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
  /// What follows is about a rival plan, of which only the summary is kept.
  void begin_plan(const llvm::Twine& heading) { add(heading), is_rival_ = true; }
  std::string text() const;

 private:
  bool is_rival_ = false;
  std::string summary_;
  std::map<std::tuple<std::string, unsigned, unsigned, std::string>, std::string> lines_;
};

}  // namespace heddle::compiler
