#include "compiler/targets/cpu/machine_pool.h"

#include <llvm/MC/TargetRegistry.h>

namespace heddle::compiler {
using namespace llvm;

MachineKind MachineKind::of(const TargetMachine& machine) {
  return {&machine.getTarget(), machine.getTargetTriple(), machine.getTargetCPU().str(),
          machine.getTargetFeatureString().str()};
}

std::shared_ptr<TargetMachine> borrow_machine(const MachineKind& kind) {
  static auto& machines = *new std::vector<std::shared_ptr<TargetMachine>>;
  // LLVM's choice of a quick instruction selector outlasts the setting that led to it.
  llvm::erase_if(machines, [](const auto& each) { return each->getOptLevel() == CodeGenOptLevel::None; });
  for (const std::shared_ptr<TargetMachine>& machine : machines)
    if (machine.use_count() == 1 && MachineKind::of(*machine) == kind) return machine;
  return machines.emplace_back(
      kind.back_end->createTargetMachine(kind.triple, kind.model, kind.features, {}, Reloc::PIC_));
}

}  // namespace heddle::compiler
