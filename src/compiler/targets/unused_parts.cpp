// Stands in for the parts of LLVM that lld and Clang name but Heddle never uses. That halves the static compiler.
#include <llvm/Plugins/PassPlugin.h>

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "", "", [](llvm::PassBuilder&) {}};
}

#define HEDDLE_STUB(name) \
  extern "C" void LLVMInitialize##name() {}
#define HEDDLE_OMIT(name)   \
  HEDDLE_STUB(name##Target) \
  HEDDLE_STUB(name##TargetInfo) HEDDLE_STUB(name##TargetMC) HEDDLE_STUB(name##AsmPrinter) HEDDLE_STUB(name##AsmParser)

// clang-format off
HEDDLE_OMIT(AMDGPU) HEDDLE_OMIT(AVR) HEDDLE_OMIT(BPF) HEDDLE_OMIT(Hexagon) HEDDLE_OMIT(Lanai)
HEDDLE_OMIT(LoongArch) HEDDLE_OMIT(M68k) HEDDLE_OMIT(Mips) HEDDLE_OMIT(MSP430) HEDDLE_OMIT(PowerPC)
HEDDLE_OMIT(Sparc) HEDDLE_OMIT(SPIRV) HEDDLE_OMIT(SystemZ) HEDDLE_OMIT(VE) HEDDLE_OMIT(WebAssembly) HEDDLE_OMIT(XCore)
HEDDLE_OMIT(Xtensa)
    // clang-format on
    // NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
