#pragma once
#include <llvm/Target/TargetMachine.h>

namespace heddle::compiler {

struct MachineKind {
  const llvm::Target* back_end;
  llvm::Triple triple;
  std::string model, features;

  static MachineKind of(const llvm::TargetMachine& machine);
  bool operator==(const MachineKind&) const = default;
};

/// A machine that nobody else holds. Setting one up takes a third of a small kernel's time, so later requests get the
/// same ones again, unless they were told not to optimise. Only one thread may ask.
std::shared_ptr<llvm::TargetMachine> borrow_machine(const MachineKind& kind);

}  // namespace heddle::compiler
