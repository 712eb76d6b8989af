#pragma once
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>

#include "compiler/base/optimiser.h"
#include "compiler/base/remarks.h"
#include "compiler/base/target.h"

namespace heddle::compiler {

/// What someone who works on the compiler asks of the stages. CONTRIBUTING.md explains each word.
struct StageControls {
  llvm::StringSet<> skip, only, print, stop, crash, miscompile;
  unsigned limit = UINT_MAX;
  bool list = false, verify = false, plans = false, claims = false;

  /// `text` is words such as "skip=a,b limit=7 list".
  static llvm::Expected<StageControls> parse(llvm::StringRef text);
};

/// Runs the stages that turn one kernel into code, and holds what they all need.
class Pipeline {
 public:
  Pipeline(const Target& target, llvm::Module& module, StageControls controls, std::string& log);

  /// A stage that the result depends on.
  void run(llvm::StringRef name, llvm::function_ref<void()> stage);
  /// A stage that only makes the code faster, and so may be skipped.
  void optimise(llvm::StringRef name, llvm::function_ref<void()> stage);
  /// The same for a list of LLVM's passes.
  void optimise(llvm::StringRef name, llvm::Function& function, llvm::StringRef passes);

  const Target& target;
  const StageControls controls;
  Optimiser optimiser;
  Remarks remarks;
  llvm::raw_string_ostream log;

 private:
  void observe(llvm::StringRef name, const llvm::Twine& number, llvm::function_ref<void()> stage);

  llvm::Module& module_;
  unsigned optimisations_ = 0;
};

}  // namespace heddle::compiler
