#pragma once
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/check.h"
#include "protocol/launch_abi.h"

namespace heddle::protocol {

/// Offsets within such an object, and their differences, fit 32 bits with room to spare.
inline constexpr int64_t kSmallObjectBytes = int64_t{1} << 30;

/// Groups of one work-item may run merged even if the kernel has local variables, but only so many.
inline constexpr uint32_t kMostMergedLoneItems = 4;

struct FixedArgument {
  uint32_t index = 0;
  uint64_t value = 0;  ///< An integer's or a sampler's bits, or ImageDescriptor::format.

  bool operator==(const FixedArgument&) const = default;
  template <class Archive>
  void fields(Archive& archive) {
    archive(index, value);
  }
};

/// The facts about a launch that machine code may rely on. The default promises nothing: the general variant.
struct LaunchClass {
  std::array<uint32_t, 3> local_size{};   ///< Of every group. Zeros if unknown, or if edge groups are smaller.
  std::array<uint64_t, 3> global_size{};  ///< Zeros if unknown.
  uint32_t row_multiple = 1;              ///< A power of two that divides every group's size in dimension 0.
  uint32_t dimensions = 0;                ///< get_work_dim(), or 0 if unknown.
  bool zero_offset = false;
  bool small_ids = false;  ///< In each dimension, offset + global size is below 2^31.
  bool streaming = false;  ///< The buffers are far larger than the caches.
  /// One number per argument, or empty. Buffers and images with different non-zero numbers share no byte.
  std::vector<uint16_t> alias_sets;
  std::vector<FixedArgument> fixed;
  uint32_t width = 0;  ///< Work-items per step (CPU) or per thread (GPU). 0 lets the compiler choose.
  bool checked = false;
  bool small_buffers = false;  ///< Every buffer and image argument is at most 1 GiB.
  /// If not zeros, the program's own groups have this size. They do not cooperate, and run merged into larger ones.
  std::array<uint32_t, 3> merged_size{};
  bool aligned_buffers = false;  ///< Every buffer argument is a multiple of 16.

  bool unwatched = false;  ///< The host cannot look at any argument while the kernel runs.
  bool reference = false;  ///< Asks for code that rests on no analysis, and on none of these facts but merged_size.
  uint32_t threads = 0;    ///< If `unwatched`: about how many would share the launch. Only speed rests on it.

  bool operator==(const LaunchClass&) const = default;
  template <class Archive>
  void fields(Archive& archive) {
    archive(local_size, global_size, row_multiple, dimensions, zero_offset, small_ids, streaming, alias_sets, fixed,
            width, checked, small_buffers, merged_size, aligned_buffers, unwatched, reference, threads);
  }
};

/// How much work a launch may be, as far as can be told before it runs.
struct LaunchScale {
  uint64_t items = 0;
  std::vector<uint64_t> integers;  ///< The magnitude of each argument that is one, since it may bound a loop.

  /// `arguments` has a bit for each index, modulo 64.
  uint64_t largest_of(uint64_t arguments) const {
    uint64_t largest = 0;
    for (size_t index = 0; index < integers.size(); ++index)
      if (arguments >> index % 64 & 1 && integers[index] > largest) largest = integers[index];
    return largest;
  }
  template <class Archive>
  void fields(Archive& archive) {
    archive(items, integers);
  }
};

/// The launches that are brief.
struct DraftLimit {
  uint64_t items = 0;
  uint64_t largest_integer = 0;  ///< Among `bounds`.
  uint64_t bounds = 0;           ///< The arguments that the lengths of loops depend on.

  bool admits(const LaunchScale& scale) const {
    return scale.items <= items && scale.largest_of(bounds) <= largest_integer;
  }
  template <class Archive>
  void fields(Archive& archive) {
    archive(items, largest_integer, bounds);
  }
};

/// One kernel as machine code, for one launch class.
struct KernelCode {
  std::string image;         ///< A shared object that exports kEntryPoint, or PTX.
  uint64_t fixed_bytes = 0;  ///< CPU: see scratch_bytes().
  uint64_t item_bytes = 0;
  uint32_t width = 1;
  bool prefers_tiles = false;  ///< Its accesses are scattered, so square parts of a range touch less memory than rows.
  /// Integer arguments that would give better code if fixed, each with the largest value for which that holds.
  std::vector<FixedArgument> worth_fixing;
  CheckTables checks;       ///< For a checked launch class.
  bool transposed = false;  ///< Its lanes follow dimension 1, so groups should be tall.
  uint32_t plans = 1;       ///< How many of kPlanEntryPoints it exports.
  /// If not 0, each so many work-items of a group run as a fiber. A call of the entry point then runs only the fiber
  /// numbered `end` of the group `first`.
  uint32_t fiber_items = 0;
  uint32_t reference_lanes = 0;       ///< If not 0, this is the reference, with sub-groups of this size.
  uint64_t stack_bytes = UINT64_MAX;  ///< At most, with its callees.
  bool tests_claims = false;
  std::vector<uint16_t> unwritten_sets;  ///< If it does: the alias sets that it takes to stay as they are.
  std::string notes;                     ///< An encoded KernelNotes, if the request was to explain or to profile.
  /// If it has items, this is a draft: quick to compile and slow to run, so meant only for launches within this.
  DraftLimit draft_limit;
  /// If not 0, it also exports kSoloEntryPoint, which on one thread is likely to be so many times as fast as the
  /// others.
  uint32_t solo_gain = 0;
  /// Its vector instructions take subnormal numbers for zero, so the thread must run in the mode where scalar ones do.
  bool flushes_subnormals = false;

  bool is_draft() const { return draft_limit.items != 0; }

  /// The scratch memory that one worker needs for groups of `items` work-items. It holds the kernel's own `local`
  /// variables and its private arrays.
  uint64_t scratch_bytes(uint64_t items) const {
    return fixed_bytes + item_bytes * ((items + kCapacityStep - 1) / kCapacityStep * kCapacityStep + kCapacityPadding);
  }
  template <class Archive>
  void fields(Archive& archive) {
    archive(image, fixed_bytes, item_bytes, width, prefers_tiles, worth_fixing, checks, transposed, plans, fiber_items,
            reference_lanes, stack_bytes, tests_claims, unwritten_sets, draft_limit, solo_gain, notes,
            flushes_subnormals);
  }
};

}  // namespace heddle::protocol
