#include "compiler/targets/machine.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

void register_cpu_targets() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

VectorUnit x86_unit(const MCSubtargetInfo& cpu) {
  if (cpu.checkFeatures("+avx512f,+avx512vl,+avx512bw,+avx512dq")) return {16, 32, true, true, true, true, true};
  if (cpu.checkFeatures("+avx2")) return {8, 16, false, true, true, false, true, cpu.checkFeatures("+sse4a")};
  return {};
}

}  // namespace

Expected<CpuMachine> cpu_machine(StringRef name) {
  register_cpu_targets();
  // For tests: plan as for Intel's AVX-512, and let the back end split the vectors for the CPU at hand.
  const bool as_if_wide = name.consume_back("-wide");
  Triple triple("x86_64-unknown-linux-gnu");
  std::string cpu = name.str();
  SubtargetFeatures features;
  if (name == "host") {
    triple = Triple(sys::getProcessTriple());
    // The flags decide what may be used. The model only tunes, and may be unknown or, in a virtual machine, wrong.
    cpu = sys::getHostCPUName().str();
    if (triple.isX86() && cpu == "generic") cpu = "x86-64";
    for (const auto& [feature, present] : sys::getHostCPUFeatures()) features.AddFeature(feature, present);
  } else if (name == "aarch64") {
    triple = Triple("aarch64-unknown-linux-gnu");
    cpu = "generic";
  } else if (!is_contained({"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"}, name)) {
    return failure("unknown target '" + name + "': use host, x86-64, x86-64-v2, -v3 or -v4, aarch64, or sm_NN");
  }
  if (triple.isX86()) {
    features.AddFeature("fast-gather");
    features.AddFeature("prefer-256-bit", false);
  }

  std::string problem;
  const Target* target = TargetRegistry::lookupTarget(triple, problem);
  if (!target) return failure(problem);
  CpuMachine result;
  result.machine.reset(target->createTargetMachine(triple, cpu, features.getString(), {}, Reloc::PIC_));
  const MCSubtargetInfo& subtarget = *result.machine->getMCSubtargetInfo();
  result.unit = triple.isX86() ? x86_unit(subtarget) : VectorUnit{4, 32};
  if (as_if_wide) result.unit = {16, 32, true, true, true, true, result.unit.has_streaming_stores};
  result.traits.machine = result.machine.get();
  result.traits.family = triple.isX86() ? BuiltinOptions::Machine::X86 : BuiltinOptions::Machine::AArch64;
  result.traits.has_fma = !triple.isX86() || subtarget.checkFeatures("+fma");
  // Intel's divider is a quarter as wide as its AVX-512 units. Only AMD has SSE4a.
  result.traits.has_slow_divider =
      as_if_wide || (triple.isX86() && subtarget.checkFeatures("+avx512f") && !subtarget.checkFeatures("+sse4a"));
  result.traits.sub_group_size = protocol::kCpuSubGroupSize;
  return result;
}

Expected<std::string> emit(Module& module, TargetMachine& machine, CodeGenFileType type) {
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) return failure("this target cannot emit that form");
  passes.run(module);
  return std::string(bytes);
}

}  // namespace heddle::compiler
