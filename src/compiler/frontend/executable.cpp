#include "compiler/frontend/executable.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/analysis/kernel_info.h"
#include "compiler/base/module_io.h"
#include "compiler/base/optimiser.h"
#include "compiler/base/primitives.h"
#include "compiler/frontend/blocks.h"
#include "compiler/frontend/program_scope.h"
#include "compiler/library/link_builtins.h"
#include "compiler/passes/components.h"
#include "compiler/passes/legalise.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

std::string source_name(const GlobalValue& global) {
  StringRef name = global.getName();
  name.consume_front("__clang_ocl_kern_imp_");
  return demangle(name);
}

Error check_defined(const GlobalValue& global) {
  const auto* function = dyn_cast<Function>(&global);
  if (!global.isDeclaration() || global.getName() == "__dso_handle") return Error::success();
  if (function && (function->isIntrinsic() || primitive_of(*function) || is_builtin(*function)))
    return Error::success();
  return failure(Twine(function ? "function '" : "variable '") + source_name(global) + "' is used but never defined");
}

Error check_runnable(Module& module) {
  SetVector<GlobalValue*> used;
  for (Function& function : module)
    if (is_kernel(function)) for_each_reachable(function, [&](GlobalValue& global) { used.insert(&global); });
  Error errors = Error::success();
  for (const GlobalValue* global : used) errors = joinErrors(std::move(errors), check_defined(*global));

  CallGraph calls(module);
  for (auto component = scc_begin(&calls); !component.isAtEnd(); ++component)
    if (Function* function = component->front()->getFunction(); component.hasCycle() && used.contains(function))
      return joinErrors(std::move(errors), failure("function '" + source_name(*function) +
                                                   "' calls itself, and OpenCL C has no recursion"));
  return errors;
}

/// Programs ship calls that can never run, and recursion that is only a loop, since other compilers optimise first.
void remove_needless_calls(Module& module) {
  Optimiser optimiser(nullptr);
  const Target any_target{.needs_aligned_access = true};
  for (Function& function : module) {
    const auto is_suspect = [&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      const Function* callee = call ? call->getCalledFunction() : nullptr;
      return callee && (callee == &function || errorToBool(check_defined(*callee)));
    };
    if (none_of(instructions(function), is_suspect)) continue;
    narrow_component_stores(function);
    guard_division(function);
    drop_unsafe_assumptions(function, any_target);
    optimiser.run(function, "sroa<preserve-cfg>,sccp,simplifycfg,tailcallelim");
  }
}

/// Nothing links with an executable, and a library of a megabyte would be read again for each kernel.
Error drop_unused_functions(Module& module) {
  SmallVector<GlobalValue*> roots;
  for (GlobalValue& global : module.global_values())
    if (!isa<Function>(global) || is_kernel(cast<Function>(global))) roots.push_back(&global);
  return read_only_reachable(module, roots);
}

Error check_sub_group_size(const protocol::KernelInfo& kernel, const protocol::Features& device) {
  const auto& sizes = device.sub_group_sizes;
  if (kernel.required_sub_group_size == 0 || is_contained(sizes, kernel.required_sub_group_size))
    return Error::success();
  return failure("kernel '" + kernel.name + "' requires sub-groups of " + Twine(kernel.required_sub_group_size) +
                 ", and the device offers " + join(map_range(sizes, [](uint32_t size) { return utostr(size); }), ", "));
}

}  // namespace

Expected<protocol::Module> make_executable(Module& module, const protocol::Features& device) {
  protocol::Module result{protocol::ModuleKind::Executable};
  if (Error error = drop_unused_functions(module)) return error;
  name_enqueued_blocks(module);
  const ProgramStorage storage = move_program_scope_variables(module);
  result.global_bytes = storage.bytes;
  result.global_alignment = storage.alignment;
  if (errorToBool(check_runnable(module))) {
    remove_needless_calls(module);
    if (Error error = check_runnable(module)) return error;
  }
  for (Function& function : module)
    if (is_kernel(function)) result.kernels.push_back(describe_kernel(function));
  for (const protocol::KernelInfo& kernel : result.kernels)
    if (Error error = check_sub_group_size(kernel, device)) return error;
  result.ir = write_module(module);
  result.address_bits = address_bits(module);
  return result;
}

}  // namespace heddle::compiler
