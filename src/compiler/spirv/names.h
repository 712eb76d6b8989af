#pragma once
#include <llvm/ADT/StringRef.h>

// NOLINTNEXTLINE(readability-identifier-naming): Khronos' switch for spv::HasResultAndType().
#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

#include <string>

namespace heddle::compiler::spirv {

// What is newer than the oldest SPIR-V headers that Heddle builds with.
inline constexpr auto kOpFma = static_cast<spv::Op>(4427);
inline constexpr auto kOpExtInstWithForwardRefs = static_cast<spv::Op>(4433);
inline constexpr auto kOpCompositeConstructContinued = static_cast<spv::Op>(6096);
inline constexpr auto kOpConvertFToBF16 = static_cast<spv::Op>(6116);
inline constexpr auto kOpConvertBF16ToF = static_cast<spv::Op>(6117);
inline constexpr auto kOpArithmeticFence = static_cast<spv::Op>(6145);
inline constexpr auto kOpSubgroupBlockPrefetch = static_cast<spv::Op>(6221);
inline constexpr auto kOpRoundFToTF32 = static_cast<spv::Op>(6426);
inline constexpr auto kDecorationHostAccess = static_cast<spv::Decoration>(6188);
inline constexpr auto kDecorationHostAccessDraft = static_cast<spv::Decoration>(6147);  ///< What DPC++ writes.

/// The specification's name for `value` of the enumeration `kind`: "Op", "BuiltIn", "ExecutionMode" or "StorageClass".
std::string name_of(llvm::StringRef kind, uint32_t value);

}  // namespace heddle::compiler::spirv
