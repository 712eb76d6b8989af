#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/gpu_abi.h"

/// What the Vulkan device and its kernels agree on. A group is a workgroup in one dimension, as gpu_abi.h describes.
/// Its local memory holds KernelCode::fixed_bytes of the kernel's own variables and then the local arguments.
namespace heddle::protocol {

/// What a GPU and its driver may offer. Program binaries hold these bits.
enum VulkanFeature : uint32_t {  // NOLINT(performance-enum-size)
  kVulkanDouble = 1 << 0,
  kVulkanHalf = 1 << 1,  ///< Conversions that round to nearest and keep subnormals.
  kVulkanAtomics64 = 1 << 2,
  kVulkanNarrowAccess = 1 << 3,      ///< Loads and stores of 8 and 16 bits, in global memory.
  kVulkanLocalViews = 1 << 4,        ///< Local memory can be seen as arrays of several types at once.
  kVulkanNarrowLocalViews = 1 << 5,  ///< Also of 8 and 16 bits.
  kVulkanFma = 1 << 6,               ///< It rounds once, which Vulkan does not promise.
  kVulkanFma64 = 1 << 7,
  kVulkanExactDivision = 1 << 8,  ///< Division and square root are correctly rounded, which it does not either.
  kVulkanExactDivision64 = 1 << 9,
  kVulkanReconvergence = 1 << 10,  ///< VK_KHR_shader_maximal_reconvergence
  kVulkanFloatAtomics = 1 << 11,   ///< Addition of `float`, in global memory.
  kVulkanRoots = 1 << 12,  ///< Square root and its inverse are within OpenCL's bounds for `float`. Vulkan's are wider.
  kVulkanSubnormals = 1 << 13,  ///< They are not flushed to zero.
  kVulkanSubnormals64 = 1 << 14,
  kVulkanQuotients = 1 << 15,   ///< Division of `float` is correctly rounded, though the square root is not.
  kVulkanEagerLoads = 1 << 16,  ///< A fault: a load from one address for all threads may run although none reaches it.
};
/// By bit.
inline constexpr std::string_view kVulkanFeatureNames[] = {
    "double", "half",       "atomics64",    "narrow-access", "local-views",   "narrow-local-views",
    "fma",    "fma64",      "division",     "division64",    "reconvergence", "float-atomics",
    "roots",  "subnormals", "subnormals64", "quotients",     "eager-loads"};

/// What a shader may ask of floating point: a bit for each of 16, 32 and 64 bits, from these on.
enum VulkanFloatControl : uint8_t { kKeepSpecialValues = 0, kRoundToEven = 3, kKeepSubnormals = 6 };

/// What code is made for. As a Request::target it is such as "vulkan+double+fma+controls=63+lanes=8".
struct VulkanTarget {
  uint32_t features = 0;
  uint32_t float_controls = 0;
  uint32_t sub_group_size = 1;

  bool has(VulkanFeature feature) const { return (features & feature) != 0; }
  std::string name() const;
  /// Plain "vulkan" is what most desktop GPUs have.
  static std::optional<VulkanTarget> parse(std::string_view name);

  template <class Archive>
  void fields(Archive& archive) {
    archive(features, float_controls, sub_group_size);
  }
};

inline bool is_vulkan_target(std::string_view target) { return target.starts_with("vulkan"); }

/// A kernel's parameters are this and then the argument block. Program binaries hold offsets into it.
struct VulkanLaunch {
  char launch[offsetof(GpuLaunch, first_group)];
  uint64_t first_group[3];
  uint64_t private_memory;  ///< If KernelCode::item_bytes is not 0: so many bytes for each thread of the dispatch.
  uint64_t constants;       ///< The address of VulkanCode::constants.
};

/// The push constants that every driver has, in words.
inline constexpr uint32_t kPushWords = 32;

/// The ids of a kernel's specialisation constants.
enum VulkanConstant : uint8_t {
  kThreadsConstant,
  kLocalBytesConstant,  ///< It and the next four: the size of local memory in units of 1, 2, 4, 8 and 16 bytes.
  kVulkanConstantCount = kLocalBytesConstant + 5,
};

/// Encoded, this is KernelCode::image.
struct VulkanCode {
  std::string spirv;
  /// What it cannot run without. The size of a sub-group is 0 if it uses none.
  VulkanTarget needs{.sub_group_size = 0};
  /// The offsets of the words of its parameters that it reads. It gets only those, as push constants. If they are too
  /// many, the last two push constants are the address of the rest.
  std::vector<uint32_t> words;
  std::string constants;              ///< The bytes of its constant variables.
  std::vector<uint32_t> relocations;  ///< Where those hold an offset into them, which must become an address.
  uint32_t constants_alignment = 1;
  uint32_t threads = 0;  ///< In a group, if the launch class says.

  size_t pushed_words() const { return words.size() <= kPushWords ? words.size() : kPushWords - 2; }

  template <class Archive>
  void fields(Archive& archive) {
    archive(spirv, needs, words, constants, relocations, constants_alignment, threads);
  }
};

}  // namespace heddle::protocol
