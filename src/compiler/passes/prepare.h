#pragma once
#include <llvm/IR/Function.h>
#include <llvm/Support/Error.h>

#include <array>

#include "compiler/library/link_builtins.h"
#include "compiler/module_io.h"
#include "compiler/passes/optimiser.h"
#include "protocol/launch_class.h"
#include "protocol/module.h"

namespace heddle::compiler {

struct TargetTraits {
  llvm::TargetMachine* machine = nullptr;
  BuiltinOptions::Machine family = BuiltinOptions::Machine::X86;
  bool has_fma = true;
  bool has_slow_divider = false;
  std::array<unsigned, 5> address_spaces{};  ///< The target's number for each AddressSpace.
  uint32_t sub_group_size = 1;               ///< Unless the kernel requires another.
};

struct PreparedKernel {
  llvm::Function* function = nullptr;
  protocol::KernelInfo info;
  protocol::LaunchClass launch;
  CodeOptions options;
  uint32_t sub_group_size = 1;
  protocol::CheckTables checks;
};

/// The steps that all targets share. Takes a Heddle IR kernel whose module holds nothing else, and leaves one
/// optimised function for a single work-item, specialised for the launch class, with the kernel's own parameters
/// (a struct or an image is a read-only pointer to its bytes). The target must still lower the primitives and the
/// local variables. Other functions remain only if they use neither.
llvm::Expected<PreparedKernel> prepare_kernel(llvm::Function& kernel, const protocol::LaunchClass& launch,
                                              const TargetTraits& target, Optimiser& optimiser);

}  // namespace heddle::compiler
