#pragma once
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/Module.h>

namespace heddle::compiler {

/// While it exists, adds up the stack frames that the back end gives a module's functions. With no recursion, no call
/// needs more than their sum.
class StackMeter {
 public:
  explicit StackMeter(llvm::Module& module);
  StackMeter(const StackMeter&) = delete;
  ~StackMeter();

  uint64_t bytes() const { return bytes_; }

 private:
  llvm::LLVMContext& context_;
  llvm::DiagnosticHandler::DiagnosticHandlerTy others_;
  void* others_context_;
  uint64_t bytes_ = 0;
};

}  // namespace heddle::compiler
