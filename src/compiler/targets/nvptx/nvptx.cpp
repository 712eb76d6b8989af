#include "compiler/targets/nvptx/nvptx.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/analysis/kernel_info.h"
#include "compiler/passes/punned_addresses.h"
#include "compiler/prepare/prepare.h"
#include "compiler/targets/back_end.h"
#include "compiler/targets/gpu/arithmetic.h"
#include "compiler/targets/gpu/notes.h"
#include "compiler/targets/gpu/thread.h"
#include "compiler/targets/nvptx/assembler_faults.h"
#include "compiler/targets/nvptx/atomics.h"
#include "compiler/targets/nvptx/invariant_divisors.h"
#include "compiler/targets/nvptx/logic_tables.h"
#include "compiler/targets/nvptx/pipes.h"
#include "compiler/targets/nvptx/predicate_rounds.h"
#include "compiler/targets/nvptx/reducible_loops.h"
#include "compiler/targets/nvptx/textures.h"
#include "compiler/targets/nvptx/thread_function.h"
#include "compiler/targets/nvptx/tune.h"
#include "protocol/gpu_abi.h"

namespace heddle::compiler {
using namespace llvm;
using namespace gpu;
using namespace nvptx;
namespace {

struct Architecture {
  unsigned capability;
  unsigned ptx_version;         ///< The oldest that has it and all that we use, so that old drivers accept the code.
  unsigned inline_ptx_version;  ///< The one that has nearly all its instructions, for programs that bring their own.
};

/// The driver compiles PTX for any later card, so a newer one gets the last row.
constexpr Architecture kArchitectures[] = {{70, 70, 74}, {75, 70, 74}, {80, 70, 74},
                                           {86, 71, 74}, {89, 78, 78}, {90, 78, 80}};

/// Parameters beyond 4 KiB came with this version.
constexpr unsigned kLargeParametersVersion = 81;
constexpr uint64_t kUsualParameterBytes = 4096 - sizeof(protocol::GpuLaunch) - protocol::kAlignment;

/// Local and constant memory become generic and global, so that pointers compare and convert as they do on a CPU.
/// LLVM's address space inference makes the accesses specific again.
constexpr std::array<unsigned, 5> kAddressSpaces = {kGenericSpace, kGlobalSpace, kGlobalSpace, kGenericSpace,
                                                    kGenericSpace};

bool has_inline_ptx(const Module& module) {
  return any_of(module, [](const Function& function) {
    return any_of(instructions(function), [](const Instruction& instruction) {
      return isa<CallBase>(instruction) && cast<CallBase>(instruction).isInlineAsm();
    });
  });
}

unsigned ptx_version(const Architecture& architecture, Function& kernel) {
  if (describe_kernel(kernel).argument_bytes > kUsualParameterBytes) return kLargeParametersVersion;
  return has_inline_ptx(*kernel.getParent()) ? architecture.inline_ptx_version : architecture.ptx_version;
}

Expected<Target> ptx_target(StringRef name, Function& kernel) {
  unsigned capability = 0;
  if (name.drop_front(3).getAsInteger(10, capability) || capability < protocol::kGpuLeastCapability)
    return failure("unknown target '" + name + "': a GPU target is sm_70 or later");
  Architecture chosen = kArchitectures[0];
  for (const Architecture& each : kArchitectures)
    if (each.capability <= capability) chosen = each;
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  const llvm::Target* back_end = TargetRegistry::lookupTarget(triple, problem);
  if (!back_end) return failure(problem);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;  // Contraction is already decided.
  const unsigned version = ptx_version(chosen, kernel);
  return Target{
      .machine = std::unique_ptr<TargetMachine>(back_end->createTargetMachine(
          triple, "sm_" + std::to_string(chosen.capability), "+ptx" + std::to_string(version), options, std::nullopt)),
      .address_spaces = kAddressSpaces,
      .sub_group_size = protocol::kWarpSize,
      .most_sub_groups = protocol::kGpuMaxThreads / protocol::kWarpSize,
      .has_device_scope = true,
      .needs_aligned_access = true,
      .has_half_arithmetic = true,
      .has_min_max_number = true,
      .has_wide_multiply = true,
      .approximations = Approximations{.divide = Intrinsic::nvvm_div_full,
                                       .native_divide = Intrinsic::nvvm_div_approx_ftz_f,
                                       .square_root = Intrinsic::nvvm_sqrt_approx_f,
                                       .reciprocal_square_root = Intrinsic::nvvm_rsqrt_approx_f},
      .own_math = builtins::Part::Gpu,
      .image_routines = builtins::Part::GpuImage};
}

/// A variable's initial value cannot hold a cast to global memory. These come from null pointers, and from addresses of
/// variables that went by way of a generic pointer.
void fold_pointer_casts(Module& module) {
  struct Folder : ValueMaterializer {
    virtual ~Folder() = default;
    Value* materialize(Value* value) override {
      auto* cast = dyn_cast<ConstantExpr>(value);
      if (!cast || cast->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
      Value* source = cast->stripPointerCasts();
      if (isa<ConstantPointerNull>(source)) return Constant::getNullValue(cast->getType());
      return source->getType() == cast->getType() ? source : nullptr;
    }
  } folder;
  ValueToValueMapTy folded;
  for (GlobalVariable& variable : module.globals())
    if (variable.hasInitializer())
      variable.setInitializer(MapValue(variable.getInitializer(), folded, RF_None, nullptr, &folder));
}

void optimise_entry(Function& entry, const protocol::LaunchClass& launch, const Layout& layout, Pipeline& pipeline) {
  if (layout.width > 1)
    pipeline.optimise("share-clamps", [&] {
      pipeline.optimiser.run(entry, "instsimplify");
      share_clamps(entry);
    });
  pipeline.optimise("tidy-entry", entry, kTidy);
  pipeline.optimise("infer-spaces", entry,
                    "infer-address-spaces,loop-mssa(licm),gvn,infer-alignment,instcombine<no-verify-fixpoint>,adce");
  pipeline.optimise("fuse-multiply-adds", [&] { fuse_multiply_adds(entry); });
  pipeline.optimise("skip-subnormal-scaling", [&] { skip_subnormal_scaling(entry); });
  if (!has_plan(launch, protocol::kPlain))
    pipeline.optimise("invariant-divisors", [&] { multiply_by_reciprocals(entry, pipeline.optimiser); });
  pipeline.optimise("narrow-conversions", [&] { narrow_conversions(entry); });
  pipeline.optimise("keep-bytes-apart", [&] { keep_narrow_invariants_apart(entry); });
  pipeline.optimise("convert-by-sums", [&] { convert_narrow_integers_by_sums(entry); });
  if (has_plan(launch, protocol::kDeepUnroll))
    pipeline.optimise("predicate-rounds", [&] { predicate_rounds(entry, pipeline.optimiser); });
  // Sparse warps wait for latency, which a multiplication would lengthen.
  if (!has_plan(launch, protocol::kPlain) && layout.lanes == 0)
    pipeline.optimise("balance-pipes", [&] { balance_pipes(entry); });
  pipeline.optimise("logic-tables", [&] { use_logic_tables(entry); });
}

}  // namespace

Expected<protocol::KernelCode> generate_ptx(Function& source, const protocol::Request& request,
                                            const StageControls& controls, std::string& log) {
  Module& module = *source.getParent();
  Notes notes(module, request);
  auto target = ptx_target(request.target, source);
  if (!target) return target.takeError();
  Pipeline pipeline(*target, module, controls, log);
  if (!CodeOptions::of(module).correctly_rounded_divide_sqrt)
    pipeline.optimise("relax-divisions", [&] { relax_divisions(module); });
  pipeline.optimise("allow-contraction", [&] { allow_contraction(module); });
  auto kernel = prepare_kernel(source, request.launch_class, pipeline);
  if (!kernel) return kernel.takeError();
  notes.weigh(*kernel->function, pipeline.optimiser);
  if (Error error = check_runs_on_gpu(*kernel)) return error;

  // Merged groups have been restated in terms of global ids.
  if (request.launch_class.merged_size[0] != 0) kernel->info.observes_groups = false;

  protocol::KernelCode code;
  Layout layout;
  Function& thread = *make_thread(*kernel, pipeline, layout, [&] { return make_item_function(*kernel, layout, code); });
  Function* entry = nullptr;
  pipeline.run("entry-point", [&] {
    entry = &make_entry(*kernel, thread, layout);
    keep_only_reachable(entry);
  });
  code.width = layout.width;
  code.fiber_items = layout.lanes;
  pipeline.run("lower-atomics", [&] {
    for (Function& function : module) lower_atomics(function);
  });
  pipeline.run("lower-textures", [&] { lower_texture_fetches(module); });
  pipeline.run("fold-pointer-casts", [&] { fold_pointer_casts(module); });
  // So that the PTX of several kernels can be joined.
  for (GlobalObject& global : module.global_objects())
    if (global.hasLocalLinkage()) global.setName(entry->getName() + "." + global.getName().str());
  if (kernel->options.optimise) optimise_entry(*entry, kernel->launch, layout, pipeline);
  pipeline.run("punned-addresses", [&] {
    for (Function& function : module)
      if (!function.isDeclaration()) restate_punned_addresses(function, pipeline.optimiser);
  });
  pipeline.run("reducible-loops", [&] {
    for (Function& function : module)
      if (!function.isDeclaration()) make_loops_reducible(function, pipeline.optimiser);
  });
  notes.finish(layout, pipeline.remarks, code, log);
  const bool as_llvm = request.output == protocol::Output::LlvmText;
  auto text = as_llvm ? llvm_text(module) : run_back_end(module, CodeGenFileType::AssemblyFile, pipeline);
  if (!text) return text.takeError();
  code.image = as_llvm ? *text : avoid_assembler_faults(*text);
  return code;
}

}  // namespace heddle::compiler
