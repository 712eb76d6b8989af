#include "compiler/prepare/prepare.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/analysis/kernel_info.h"
#include "compiler/base/ensure.h"
#include "compiler/check/check.h"
#include "compiler/library/link_builtins.h"
#include "compiler/passes/alignment.h"
#include "compiler/passes/argument_copies.h"
#include "compiler/passes/components.h"
#include "compiler/passes/counters.h"
#include "compiler/passes/debug_info.h"
#include "compiler/passes/fast_math.h"
#include "compiler/passes/first_round.h"
#include "compiler/passes/flushing.h"
#include "compiler/passes/inline.h"
#include "compiler/passes/legalise.h"
#include "compiler/passes/lone_groups.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/passes/private_variables.h"
#include "compiler/passes/retype.h"
#include "compiler/passes/specialise.h"
#include "compiler/passes/unroll.h"
#include "protocol/codec.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

// The kernel may be called `memcpy`, or anything else that the back end gives a meaning.
constexpr StringLiteral kKernelName = "heddle.kernel";

void retarget(Module& module, const Target& target) {
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == kLocal) variable.setSection(kLocalSection);
    // Layouts differ in the alignment that they prefer, so pin what the program saw.
    if (!variable.getAlign()) variable.setAlignment(module.getDataLayout().getPreferredAlign(&variable));
  }
  renumber_address_spaces(module, target.address_spaces);
  flatten_debug_info(module);
  module.setTargetTriple(target.machine->getTargetTriple());
  module.setDataLayout(target.data_layout.empty() ? target.machine->createDataLayout()
                                                  : DataLayout(target.data_layout));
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

void simplify(Function& function, Pipeline& pipeline) {
  constexpr int kDeepestUnrolledNest = 3;
  pipeline.optimise("narrow-counters", [&] { narrow_counters(function); });
  pipeline.optimise("simplify", function,
                    "sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
                    "loop-mssa(loop-rotate,licm),instsimplify");
  pipeline.optimise("unroll-small-loops", [&] {
    // Unrolling an outer loop can give an inner one a constant length.
    for (int round = 0; round < kDeepestUnrolledNest && unroll_small_loops(function, pipeline.optimiser); ++round)
      pipeline.optimiser.run(function,
                             "simplifycfg,sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
                             "sroa<modify-cfg>,simplifycfg");
  });
}

void promote_more(Function& kernel, Pipeline& pipeline) {
  const auto promote_after = [&](StringRef name, bool (*pass)(Function&)) {
    pipeline.optimise(name, [&] {
      for (Function& function : *kernel.getParent())
        if (!function.isDeclaration() && pass(function)) pipeline.optimiser.run(function, "sroa<modify-cfg>,early-cse");
    });
  };
  promote_after("private-volatile", drop_private_volatile);
  promote_after("mirror-variables", mirror_passed_variables);
}

/// Leaves a module for the target in which only primitives are undefined.
Error make_self_contained(Module& module, const CodeOptions& options, Pipeline& pipeline) {
  // Before linking: the library's own code needs none of this.
  pipeline.run("legalise", [&] {
    for (Function& function : module) {
      guard_division(function);
      drop_unsafe_assumptions(function, pipeline.target);
      function.removeFnAttr(Attribute::NoInline);
    }
  });
  Error error = Error::success();
  pipeline.run("link-builtins",
               [&] { error = joinErrors(std::move(error), link_builtins(module, {pipeline.target, options})); });
  if (error) return error;
  pipeline.run("settle-fast-math", [&] {
    for (Function& function : module) settle_fast_math(function, pipeline.target, pipeline.optimiser);
  });
  pipeline.run("fix-contraction", [&] {
    for (Function& function : module) fix_contraction(function, pipeline.target);
  });
  if (pipeline.target.flushes_without_fail) pipeline.run("mark-flushes", [&] { for_each(module, mark_flushes); });
  pipeline.run("retarget", [&] { retarget(module, pipeline.target); });
  pipeline.run("realign-variables", [&] { realign_variables(module); });
  return Error::success();
}

/// The runtime has already chosen the groups by this description.
bool is_covered_by(const protocol::KernelInfo& stated, const Module& module) {
  protocol::KernelInfo found = stated;
  for (const Function& function : module)
    if (const auto primitive = primitive_of(function); primitive && !function.use_empty())
      note_primitive(*primitive, found);
  return protocol::encode(found) == protocol::encode(stated);
}

void apply_launch_class(const PreparedKernel& kernel, Pipeline& pipeline) {
  pipeline.run("specialise-work-items",
               [&] { specialise_work_items(*kernel.function, kernel.launch, kernel.sub_group_size); });
  pipeline.optimise("tag-memory-objects", [&] { tag_memory_objects(*kernel.function, kernel.info, kernel.launch); });
}

}  // namespace

Expected<PreparedKernel> link_kernel(Function& kernel, const protocol::LaunchClass& launch, Pipeline& pipeline) {
  Module& module = *kernel.getParent();
  PreparedKernel result{nullptr, describe_kernel(kernel), launch, CodeOptions::of(module)};
  result.launch.checked &= pipeline.target.can_check && !launch.reference;
  result.options.optimise &= !launch.reference;
  result.sub_group_size =
      result.info.sub_group_size(pipeline.target.sub_group_size, pipeline.target.narrows_sub_groups);
  kernel.setName(kKernelName);

  pipeline.run("narrow-components", [&] {
    for (Function& function : module) {
      narrow_component_stores(function);
      if (result.launch.checked) narrow_component_loads(function);
    }
  });
  if (result.launch.checked) pipeline.run("check-program-code", [&] { check_program_code(module, result.checks); });
  if (Error error = make_self_contained(module, result.options, pipeline)) return error;
  result.function = module.getFunction(kKernelName);
  ensure(is_covered_by(result.info, module), "the kernel's description covers all that its built-ins do");
  if (merges_lone_groups(result.info, launch))
    pipeline.run("separate-lone-groups", [&] { separate_lone_groups(module); });
  return result;
}

Expected<PreparedKernel> prepare_kernel(Function& kernel, const protocol::LaunchClass& launch, Pipeline& pipeline) {
  auto linked = link_kernel(kernel, launch, pipeline);
  if (!linked) return linked;
  PreparedKernel& result = *linked;
  Function& function = *result.function;
  Module& module = *function.getParent();
  Optimiser& optimiser = pipeline.optimiser;
  pipeline.run("specialise-arguments", [&] { specialise_arguments(function, result.info, launch); });
  pipeline.run("inline", [&] { inline_callees(function, result.launch, result.options, optimiser); });
  if (result.launch.checked)
    pipeline.run("check-kernel", [&] {
      optimiser.run(function, "mem2reg,unreachableblockelim");
      check_kernel(function, result.info, launch, result.checks);
    });
  pipeline.run("promote", [&] {
    optimiser.run(function, result.options.optimise ? "sroa<modify-cfg>,early-cse,simplifycfg"
                                                    : "mem2reg,instsimplify,simplifycfg");
  });
  if (result.options.optimise && !result.launch.checked) promote_more(function, pipeline);
  pipeline.run("restate-merged-groups", [&] { restate_merged_groups(function, launch); });
  apply_launch_class(result, pipeline);
  if (!result.options.optimise) return linked;

  for (Function& each : module)
    if (!each.isDeclaration()) simplify(each, pipeline);
  pipeline.optimise("arguments-in-place", [&] { read_arguments_in_place(function); });
  pipeline.optimise("peel-first-round", [&] {
    if (peel_first_round(function, optimiser)) optimiser.run(function, "instcombine<no-verify-fixpoint>,simplifycfg");
  });
  // Unrolling can make a dimension constant, and promotion can reveal where a pointer came from.
  apply_launch_class(result, pipeline);
  return linked;
}

}  // namespace heddle::compiler
