#pragma once
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>

#include "compiler/passes/prepare.h"
#include "compiler/vectorize/vector_unit.h"

namespace heddle::compiler {

struct CpuMachine {
  std::unique_ptr<llvm::TargetMachine> machine;
  TargetTraits traits;
  VectorUnit unit;
};

/// `name` is a CPU target of protocol::Request.
llvm::Expected<CpuMachine> cpu_machine(llvm::StringRef name);

/// Runs the back end.
llvm::Expected<std::string> emit(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type);

}  // namespace heddle::compiler
