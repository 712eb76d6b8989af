#include "compiler/spirv/names.h"

#include <llvm/ADT/StringExtras.h>

namespace heddle::compiler::spirv {
namespace {

struct Name {
  llvm::StringRef kind;
  uint32_t first;
  llvm::StringRef names;  ///< Of consecutive values.
};

constexpr Name kNames[] = {
#include "spirv_names.inc"
    // What producers of kernels can emit, and the headers may lack.
    {"Op", 4417, "TypeUntypedPointerKHR UntypedVariableKHR UntypedAccessChainKHR UntypedInBoundsAccessChainKHR"},
    {"Op", 4423, "UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR UntypedArrayLengthKHR UntypedPrefetchKHR"},
    {"Op", kOpFma, "FmaKHR"},
    {"Op", 4456,
     "TypeCooperativeMatrixKHR CooperativeMatrixLoadKHR CooperativeMatrixStoreKHR CooperativeMatrixMulAddKHR "
     "CooperativeMatrixLengthKHR"},
    {"Op", kOpConvertFToBF16, "ConvertFToBF16INTEL ConvertBF16ToFINTEL"},
    {"Op", 6119, "TypeJointMatrixINTEL JointMatrixLoadINTEL JointMatrixStoreINTEL JointMatrixMadINTEL"},
    {"Op", kOpArithmeticFence, "ArithmeticFenceEXT"},
    {"Op", 6199, "TypeTaskSequenceINTEL"},
    {"Op", 6231,
     "Subgroup2DBlockLoadINTEL Subgroup2DBlockLoadTransformINTEL Subgroup2DBlockLoadTransposeINTEL "
     "Subgroup2DBlockPrefetchINTEL Subgroup2DBlockStoreINTEL"},
    {"Op", 6237, "SubgroupMatrixMultiplyAccumulateINTEL"},
    {"Op", 6242, "BitwiseFunctionINTEL"},
    {"Op", 6258, "PredicatedLoadINTEL PredicatedStoreINTEL"},
    {"Op", kOpRoundFToTF32, "RoundFToTF32INTEL"},
    {"Op", 6428, "MaskedGatherINTEL MaskedScatterINTEL"},
    {"Op", 6529, "ConvertHandleToImageINTEL ConvertHandleToSamplerINTEL ConvertHandleToSampledImageINTEL"},
    {"BuiltIn", 6135, "SubDeviceIDINTEL GlobalHWThreadIDINTEL"},
};

}  // namespace

std::string name_of(llvm::StringRef kind, uint32_t value) {
  for (const Name& run : kNames) {
    if (run.kind != kind) continue;
    uint32_t next = run.first;
    for (const llvm::StringRef name : llvm::split(run.names, ' '))
      if (next++ == value) return (kind + (kind == "Op" ? "" : " ") + name).str();
  }
  return (kind == "Op" ? "opcode" : kind.str()) + " " + std::to_string(value);
}

}  // namespace heddle::compiler::spirv
