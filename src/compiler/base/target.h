#pragma once
#include <llvm/IR/Intrinsics.h>
#include <llvm/Target/TargetMachine.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "builtins/embedded.h"

namespace heddle::compiler {

/// What the vectoriser needs to know about a processor's vector instructions.
struct VectorUnit {
  unsigned lanes = 4;  ///< Of 32 bits, in one register.
  unsigned registers = 16;
  bool has_mask_registers = false;
  bool has_masked_access = false;  ///< For 32-bit and 64-bit elements; with mask registers, for all.
  bool has_gather = false;
  bool has_scatter = false;
  bool has_slow_masks = false;  ///< AMD's AVX2: a masked store is microcode, and a masked load is not prefetched.
  /// If there are stores that write a line without reading it first: the instruction that orders them.
  llvm::Intrinsic::ID streaming_fence = llvm::Intrinsic::not_intrinsic;

  /// If there is none to use, the reason. Vectors still work, but the back end takes them apart.
  const char* why_absent = nullptr;

  bool has_streaming_stores() const { return streaming_fence != llvm::Intrinsic::not_intrinsic; }
};

/// Instructions on one `float` that are less exact than IEEE 754 demands, but within OpenCL's bounds.
struct Approximations {
  llvm::Intrinsic::ID divide;
  llvm::Intrinsic::ID native_divide;  ///< Good enough only for the native_ functions.
  llvm::Intrinsic::ID square_root;
  llvm::Intrinsic::ID reciprocal_square_root;
};

/// The facts about what code is made for. Shared code asks for one of these, and never for a name.
struct Target {
  std::shared_ptr<llvm::TargetMachine> machine;
  std::string data_layout;  ///< If the machine's own would lay a struct out otherwise than OpenCL C does.
  std::array<unsigned, 5> address_spaces{};  ///< The target's number for each AddressSpace.

  uint32_t sub_group_size = 1;      ///< Unless the kernel requires another.
  bool narrows_sub_groups = false;  ///< See KernelInfo::sub_group_size().
  uint32_t most_sub_groups = 1;     ///< In one group.
  bool has_device_scope = false;    ///< Ordering memory for the device is cheaper than for the whole system.
  bool needs_aligned_access = false;
  bool can_check = false;  ///< It can run checked mode's code.

  bool has_fma = true;
  bool flushes_floats = false, flushes_doubles = false;  ///< Its arithmetic takes subnormal ones for zero.
  bool flushes_without_fail = false;  ///< Every operation on `float` does, so constants must fold in that way too.
  bool has_half_arithmetic = false;   ///< `fma` on `half`, and rounding from `double` to it, are instructions.
  bool has_min_max_number = false;    ///< The minimum that passes over a NaN is the cheap one.
  bool has_wide_multiply = false;     ///< The high half of a 64-bit product is cheap, also in vectors.
  bool has_slow_divider = false;      ///< A vector square root and division take longer than a dozen multiplications.
  bool has_integer_division = true;
  bool has_rounding = true;          ///< `floor` and its kin, `fmin` and `fmax` are left to the back end.
  bool has_long_conversions = true;  ///< Between 64-bit integers and floating point.
  bool has_half_conversions = true;  ///< To and from `float`, as instructions or in the system's libgcc_s.
  bool has_mask_bits = true;         ///< The back end has a quick way from a vector of truths to an integer's bits.
  std::optional<Approximations> approximations;
  std::optional<builtins::Part> own_math;  ///< Routines that take the place of the portable ones.
  builtins::Part image_routines = builtins::Part::Image;

  VectorUnit vectors;
};

}  // namespace heddle::compiler
