#include "compiler/targets/nvptx/nvptx.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include "compiler/frontend/kernel_info.h"
#include "compiler/passes/magnitudes.h"
#include "compiler/passes/prepare.h"
#include "compiler/targets/machine.h"
#include "compiler/targets/nvptx/assembler_faults.h"
#include "compiler/targets/nvptx/atomics.h"
#include "compiler/targets/nvptx/interleave.h"
#include "compiler/targets/nvptx/register_arrays.h"
#include "compiler/targets/nvptx/thread_function.h"
#include "compiler/targets/nvptx/tune.h"
#include "compiler/targets/nvptx/unroll.h"
#include "protocol/gpu_abi.h"

namespace heddle::compiler {
using namespace llvm;
using namespace nvptx;
namespace {

struct Architecture {
  unsigned capability;
  unsigned ptx_version;  ///< The oldest that has it and all that we use, so that old drivers accept the code.
};

/// The driver compiles PTX for any later card, so a newer one gets the last row.
constexpr Architecture kArchitectures[] = {{70, 70}, {75, 70}, {80, 70}, {86, 71}, {89, 78}, {90, 78}};

/// Parameters beyond 4 KiB came with this version.
constexpr unsigned kLargeParametersVersion = 81;
constexpr uint64_t kUsualParameterBytes = 4096 - sizeof(protocol::GpuLaunch) - protocol::kAlignment;

/// Local and constant memory become generic and global, so that pointers compare and convert as they do on a CPU.
/// LLVM's address space inference makes the accesses specific again.
constexpr std::array<unsigned, 5> kAddressSpaces = {kGenericSpace, kGlobalSpace, kGlobalSpace, kGenericSpace,
                                                    kGenericSpace};

constexpr uint64_t kFewThreads = 1 << 17;

constexpr StringLiteral kTidy = "sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

Expected<std::unique_ptr<TargetMachine>> make_machine(StringRef name, bool large_parameters) {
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
  const Target* target = TargetRegistry::lookupTarget(triple, problem);
  if (!target) return failure(problem);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;  // Contraction is already decided.
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, "sm_" + std::to_string(chosen.capability),
      "+ptx" + std::to_string(large_parameters ? kLargeParametersVersion : chosen.ptx_version), options, std::nullopt));
}

/// Too few to fill a large card. A launch class states the size of any range that is not small.
bool has_few_threads(const protocol::LaunchClass& launch) {
  return launch.width <= 1 && launch.global_size[0] * launch.global_size[1] * launch.global_size[2] <= kFewThreads;
}

/// The function for one thread, with several work-items in it if that is allowed and pays.
Function* make_thread(const PreparedKernel& kernel, Optimiser& optimiser, Layout& layout, uint64_t& local_bytes) {
  const bool optimise = kernel.options.optimise;
  if (optimise) {
    unroll_loops(*kernel.function, has_few_threads(kernel.launch), optimiser);
    if (fold_tests_for_huge_values(*kernel.function)) optimiser.run(*kernel.function, "simplifycfg,adce");
    keep_arrays_in_registers(*kernel.function, optimiser);
  }
  for (layout = choose_layout(kernel, kernel.launch.width);; layout = choose_layout(kernel, layout.width / 2)) {
    Function* item = make_item_function(kernel, layout, local_bytes);
    if (optimise) optimiser.run(*item, kTidy);
    if (layout.width == 1 || interleave(*item, *item->getArg(kCopyParameter), layout.width, optimiser)) return item;
    item->eraseFromParent();
  }
}

std::string explain(const PreparedKernel& kernel, const Layout& layout, uint64_t local_bytes) {
  constexpr const char* kShapes[] = {"", ", warps in tiles", ", warps along dimension 1"};
  return "kernel '" + kernel.info.name + "': " + std::to_string(layout.width) + " work-item(s) per thread, " +
         std::to_string(local_bytes) + " bytes of local variables" + kShapes[static_cast<size_t>(layout.shape)] + "\n";
}

}  // namespace

Expected<protocol::KernelCode> generate_gpu_code(Function& source, const protocol::Request& request, std::string& log) {
  Module& module = *source.getParent();
  StripDebugInfo(module);
  auto machine = make_machine(request.target, describe_kernel(source).argument_bytes > kUsualParameterBytes);
  if (!machine) return machine.takeError();
  Optimiser optimiser(machine->get());
  if (!CodeOptions::of(module).correctly_rounded_divide_sqrt) relax_divisions(module);
  const TargetTraits traits{.machine = machine->get(),
                            .family = BuiltinOptions::Machine::Nvptx,
                            .address_spaces = kAddressSpaces,
                            .sub_group_size = protocol::kWarpSize};
  auto kernel = prepare_kernel(source, request.launch_class, traits, optimiser);
  if (!kernel) return kernel.takeError();
  if (Error error = check_runs_on_gpu(*kernel)) return error;

  // Merged groups have been restated in terms of global ids.
  if (request.launch_class.merged_size[0] != 0) kernel->info.observes_groups = false;

  protocol::KernelCode code;
  Layout layout;
  Function& thread = *make_thread(*kernel, optimiser, layout, code.fixed_bytes);
  Function& entry = make_entry(*kernel, thread, layout);
  code.width = layout.width;
  keep_only_reachable(&entry);
  for (Function& function : module) lower_atomics(function);
  // So that the PTX of several kernels can be joined.
  for (GlobalObject& global : module.global_objects())
    if (global.hasLocalLinkage()) global.setName(entry.getName() + "." + global.getName().str());
  if (kernel->options.optimise) {
    if (code.width > 1) {
      optimiser.run(entry, "instsimplify");
      share_clamps(entry);
    }
    optimiser.run(entry, kTidy);
    optimiser.run(entry,
                  "infer-address-spaces,loop-mssa(licm),gvn,infer-alignment,instcombine<no-verify-fixpoint>,adce");
    skip_subnormal_scaling(entry);
    convert_narrow_integers_by_sums(entry);
  }
  if (Error error = verify(module, "lowering for the GPU")) return error;
  if (request.explain) log += explain(*kernel, layout, code.fixed_bytes);
  if (request.output == protocol::Output::LlvmText) {
    raw_string_ostream(code.image) << module;
    return code;
  }
  if (Error error = emit(module, **machine, CodeGenFileType::AssemblyFile).moveInto(code.image)) return error;
  code.image = avoid_assembler_faults(code.image);
  return code;
}

}  // namespace heddle::compiler
