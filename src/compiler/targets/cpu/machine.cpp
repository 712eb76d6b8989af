#include "compiler/targets/cpu/machine.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "compiler/base/module_io.h"
#include "compiler/targets/cpu/machine_pool.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

#define HEDDLE_REGISTER(name)                                                                            \
  (LLVMInitialize##name##TargetInfo(), LLVMInitialize##name##Target(), LLVMInitialize##name##TargetMC(), \
   LLVMInitialize##name##AsmPrinter())

constexpr VectorUnit kSse{};
constexpr VectorUnit kAvx2{
    .lanes = 8, .has_masked_access = true, .has_gather = true, .streaming_fence = Intrinsic::x86_sse_sfence};
constexpr VectorUnit kAvx512{.lanes = 16,
                             .registers = 32,
                             .has_mask_registers = true,
                             .has_masked_access = true,
                             .has_gather = true,
                             .has_scatter = true,
                             .streaming_fence = Intrinsic::x86_sse_sfence};
constexpr VectorUnit kNeon{.registers = 32};

void describe_x86(const MCSubtargetInfo& cpu, Target& target) {
  const bool is_amd = cpu.checkFeatures("+sse4a");
  const bool has_avx512 = cpu.checkFeatures("+avx512f,+avx512vl,+avx512bw,+avx512dq");
  target.vectors = has_avx512 ? kAvx512 : cpu.checkFeatures("+avx2") ? kAvx2 : kSse;
  target.vectors.has_slow_masks = is_amd && target.vectors.has_masked_access && !has_avx512;
  target.has_fma = cpu.checkFeatures("+fma");
  // Intel's divider is a quarter as wide as its AVX-512 units.
  target.has_slow_divider = cpu.checkFeatures("+avx512f") && !is_amd;
}

void describe_aarch64(const MCSubtargetInfo& /*cpu*/, Target& target) { target.vectors = kNeon; }

void describe_armv7(const MCSubtargetInfo& cpu, Target& target) {
  // ARM's own rule aligns a vector of 16 bytes to 8.
  target.data_layout = "e-m:e-p:32:32-Fi8-i64:64-a:0:32-n32-S64";
  target.has_fma = target.has_integer_division = target.has_rounding = target.has_long_conversions = false;
  const bool has_neon = cpu.checkFeatures("+neon");
  target.flushes_floats = target.flushes_without_fail = has_neon;
  target.has_mask_bits = !has_neon;
  if (!has_neon)
    target.vectors.why_absent =
        "it uses double, which must keep subnormals, and NEON cannot; try -cl-single-precision-constant or "
        "-cl-denorms-are-zero";
}

void describe_riscv(const MCSubtargetInfo& cpu, Target& target) {
  target.has_min_max_number = target.has_wide_multiply = true;
  target.has_half_conversions = false;
  if (!cpu.checkFeatures("+v")) {
    target.vectors.why_absent = "the processor has no vectors";
    return;
  }
  target.vectors = {.lanes = cpu.checkFeatures("+zvl512b")   ? 16U
                             : cpu.checkFeatures("+zvl256b") ? 8U
                                                             : 4U,
                    .registers = 32,
                    .has_mask_registers = true,
                    .has_masked_access = true,
                    .has_gather = true,
                    .has_scatter = true};
}

/// An instruction set.
struct Family {
  StringLiteral triple;
  StringLiteral features;  ///< For all its processors.
  void (*register_back_end)();
  void (*describe)(const MCSubtargetInfo&, Target&);
  StringLiteral to_keep_subnormals = "";  ///< The features that see to it, if any must.
};

constexpr Family kX86{"x86_64-unknown-linux-gnu", "+fast-gather,-prefer-256-bit", [] { HEDDLE_REGISTER(X86); },
                      describe_x86};
constexpr Family kAarch64{"aarch64-unknown-linux-gnu", "", [] { HEDDLE_REGISTER(AArch64); }, describe_aarch64};
constexpr Family kArmv7{"armv7-unknown-linux-gnueabihf", "+neon,+fp16", [] { HEDDLE_REGISTER(ARM); }, describe_armv7,
                        "-neon"};
// Linux completes a misaligned scalar access on every processor.
constexpr Family kRiscv{"riscv64-unknown-linux-gnu", "+m,+a,+f,+d,+c,+unaligned-scalar-mem",
                        [] { HEDDLE_REGISTER(RISCV); }, describe_riscv};

struct Processor {
  StringLiteral name;
  const Family* family;
  StringLiteral model;
  StringLiteral features = "";
};

/// The first of each family is its least.
constexpr Processor kProcessors[] = {
    {"x86-64", &kX86, "x86-64"},
    {"x86-64-v2", &kX86, "x86-64-v2"},
    {"x86-64-v3", &kX86, "x86-64-v3"},
    {"x86-64-v4", &kX86, "x86-64-v4"},
    {"aarch64", &kAarch64, "generic"},
    {"armv7", &kArmv7, "cortex-a9"},
    {"rv64gc", &kRiscv, "generic-rv64"},
    {"rv64gcv", &kRiscv, "generic-rv64", "+v"},
    {"rv64gcv_zvl256b", &kRiscv, "generic-rv64", "+v,+zvl256b"},
    {"rv64gcv_zvl512b", &kRiscv, "generic-rv64", "+v,+zvl512b"},
};

Expected<const Processor*> find_processor(StringRef name) {
  const Triple::ArchType own = Triple(sys::getProcessTriple()).getArch();
  for (const Processor& processor : kProcessors)
    if (name == "host" ? Triple(processor.family->triple).getArch() == own : name == processor.name) return &processor;
  return failure("unknown target '" + name + "': use host, " +
                 join(map_range(kProcessors, [](const Processor& each) { return each.name; }), ", ") + ", or sm_NN");
}

}  // namespace

Expected<Target> cpu_target(StringRef name, ArrayRef<std::string> host_features, bool needs_subnormals) {
  // For tests: plan as for Intel's AVX-512, and let the back end split the vectors for the CPU at hand.
  const bool as_if_wide = name.consume_back("-wide");
  auto processor = find_processor(name);
  if (!processor) return processor.takeError();
  const Family& family = *(*processor)->family;
  const Triple triple(family.triple);
  StringRef model = (*processor)->model;
  SubtargetFeatures features((*processor)->features);
  // Later 32-bit ARM processors get the Cortex-A9's code.
  if (name == "host" && &family != &kArmv7) {
    // The flags decide what may be used. The model only tunes, and may be unknown or, in a virtual machine, wrong.
    if (const StringRef found = sys::getHostCPUName(); found != "generic") model = found;
    for (const auto& [feature, present] : sys::getHostCPUFeatures())
      features.AddFeature(feature, present && host_features.empty());
    for (const std::string& feature : host_features) features.AddFeature(feature);
  }
  features.addFeaturesVector(SubtargetFeatures(family.features).getFeatures());
  if (needs_subnormals) features.AddFeature(family.to_keep_subnormals);

  family.register_back_end();
  std::string problem;
  const llvm::Target* back_end = TargetRegistry::lookupTarget(triple, problem);
  if (!back_end) return failure(problem);
  Target target{.sub_group_size = protocol::kCpuSubGroupSize,
                .narrows_sub_groups = true,
                .most_sub_groups = protocol::kCpuMaxGroupSize / protocol::kCpuLeastSubGroupSize,
                .can_check = true};
  target.machine = borrow_machine({back_end, triple, model.str(), features.getString()});
  family.describe(*target.machine->getMCSubtargetInfo(), target);
  if (as_if_wide) {
    const Intrinsic::ID fence = target.vectors.streaming_fence;
    (target.vectors = kAvx512).streaming_fence = fence;
    target.has_slow_divider = true;
  }
  return target;
}

}  // namespace heddle::compiler
