#include "compiler/passes/prepare.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/check/check.h"
#include "compiler/frontend/kernel_info.h"
#include "compiler/passes/counters.h"
#include "compiler/passes/debug_info.h"
#include "compiler/passes/inline.h"
#include "compiler/passes/legalise.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/passes/retype.h"
#include "compiler/passes/specialise.h"
#include "compiler/passes/unroll.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

// The kernel may be called `memcpy`, or anything else that the back end gives a meaning.
constexpr StringLiteral kKernelName = "heddle.kernel";

void retarget(Module& module, const TargetTraits& target) {
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == kLocal) variable.setSection(kLocalSection);
    // Layouts differ in the alignment that they prefer, so pin what the program saw.
    if (!variable.getAlign()) variable.setAlignment(module.getDataLayout().getPreferredAlign(&variable));
  }
  renumber_address_spaces(module, target.address_spaces);
  flatten_debug_info(module);
  module.setTargetTriple(target.machine->getTargetTriple());
  module.setDataLayout(target.machine->createDataLayout());
  for (GlobalObject& global : module.global_objects()) {
    if (global.isDeclaration()) continue;
    global.setComdat(nullptr);
    if (global.getName() == kKernelName) continue;
    global.setLinkage(GlobalValue::InternalLinkage);
    global.setName("heddle." + global.getName().str());
  }
  for (Function& function : module) {
    function.setCallingConv(CallingConv::C);
    if (function.isDeclaration()) continue;
    for (const StringRef name : {"target-cpu", "target-features", "frame-pointer"}) function.removeFnAttr(name);
    function.removeFnAttr(Attribute::OptimizeNone);
    for (Instruction& instruction : instructions(function))
      if (auto* call = dyn_cast<CallBase>(&instruction)) call->setCallingConv(CallingConv::C);
  }
  annotate_primitives(module);
}

void simplify(Function& function, Optimiser& optimiser) {
  narrow_counters(function);
  optimiser.run(function,
                "sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
                "loop-mssa(loop-rotate,licm),instsimplify");
  // Unrolling an outer loop can give an inner one a constant length.
  for (int round = 0; round < 3 && unroll_small_loops(function, optimiser); ++round)
    optimiser.run(function,
                  "simplifycfg,sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
                  "sroa<modify-cfg>,simplifycfg");
}

}  // namespace

Expected<PreparedKernel> prepare_kernel(Function& kernel, const protocol::LaunchClass& launch,
                                        const TargetTraits& target, Optimiser& optimiser) {
  Module& module = *kernel.getParent();
  PreparedKernel result{nullptr, describe_kernel(kernel), launch, CodeOptions::of(module)};
  const bool optimise = result.options.optimise;
  result.sub_group_size = result.info.required_sub_group_size;
  if (result.sub_group_size == 0) result.sub_group_size = target.sub_group_size;
  kernel.setName(kKernelName);

  const bool checked = launch.checked && target.family != BuiltinOptions::Machine::Nvptx;
  if (checked) check_program_code(module, result.checks);
  // Before linking: the library's own code needs none of this.
  for (Function& function : module) {
    guard_division(function);
    drop_unsafe_assumptions(function);
    function.removeFnAttr(Attribute::NoInline);
  }
  if (Error error = link_builtins(module, {target.family, target.has_fma, result.options.relaxed_math,
                                           result.options.correctly_rounded_divide_sqrt, target.has_slow_divider}))
    return error;
  for (Function& function : module) fix_contraction(function, target.has_fma);
  retarget(module, target);

  Function& function = *(result.function = module.getFunction(kKernelName));
  specialise_arguments(function, result.info, launch);
  inline_callees(function, launch, optimiser, optimise && !checked);
  keep_only_reachable(&function);
  if (checked) {
    optimiser.run(function, "mem2reg,unreachableblockelim");
    check_kernel(function, result.info, launch, result.checks);
  }
  optimiser.run(function, optimise ? "sroa<modify-cfg>,early-cse,simplifycfg" : "mem2reg,instsimplify,simplifycfg");
  restate_merged_groups(function, launch);
  specialise_work_items(function, launch, result.sub_group_size);
  tag_memory_objects(function, result.info, launch);

  if (optimise) {
    for (Function& each : module)
      if (!each.isDeclaration()) simplify(each, optimiser);
    // Unrolling can make a dimension constant, and promotion can reveal where a pointer came from.
    specialise_work_items(function, launch, result.sub_group_size);
    tag_memory_objects(function, result.info, launch);
  }
  return result;
}

}  // namespace heddle::compiler
