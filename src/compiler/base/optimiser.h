#pragma once
#include <llvm/IR/Function.h>
#include <llvm/IR/PassManager.h>

#include <memory>

namespace llvm {
class TargetMachine;
}

namespace heddle::compiler {

/// Runs LLVM's own passes and analyses for one target.
class Optimiser {
 public:
  explicit Optimiser(llvm::TargetMachine* machine, bool flushes_floats = false);
  ~Optimiser();

  /// `pipeline` is a list of function passes, as `opt -passes=` takes it.
  void run(llvm::Function& function, llvm::StringRef pipeline);

  /// Forgets earlier results, since our own passes do not report their changes.
  llvm::FunctionAnalysisManager& fresh_analyses();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Sets one of LLVM's command-line options. Each run of the linker resets them all, so call this before each use.
void set_llvm_option(llvm::StringRef name, llvm::StringRef value);

}  // namespace heddle::compiler
