#pragma once
#include <cstdint>

/// The numbers that the CPU's plans are tuned by. Only speed depends on them.
namespace heddle::compiler::cost {

/// Of one vector instruction on a recent core, in cycles.
struct Timing {
  double cycles, latency;
};
inline constexpr Timing kFree{0, 0};
inline constexpr Timing kSimple{0.3, 1};    // Three units take integer and logic operations.
inline constexpr Timing kMultiply{0.4, 4};  // Also all floating-point arithmetic.
inline constexpr Timing kBlend{0.4, 2};
inline constexpr Timing kIntrinsic{0.8, 2};  // Often two instructions.
inline constexpr Timing kAccess{0.5, 0};
inline constexpr Timing kChainedAccess{0.5, 5};  // With one lane, a load may be a link in a chain, as a gather is.
inline constexpr Timing kGather{10, 16};
inline constexpr Timing kDivision{12, 20};  // Through doubles.
inline constexpr Timing kDivisionByConstant{3, 20};
inline constexpr Timing kRealDivision{4, 12};  // Also a square root.
inline constexpr double kScalarCycles = 0.4;
inline constexpr double kLockedCycles = 20;
inline constexpr double kDeferredCycles = 8;  // For an update that goes through a thread's own table, and is flushed.
inline constexpr double kLeastSoloGain = 1.5;

inline constexpr double kLoopTrips = 16;            // What a loop of unknown length is taken to run.
inline constexpr uint64_t kRareOdds = 100;          // A branch that is marked so unevenly is left out of account.
inline constexpr double kSchedulerWindow = 100;     // Instructions that a core overlaps.
inline constexpr double kHiddenLatency = 32;        // Cycles of straight code that it hides by starting the next block.
inline constexpr int64_t kLongestDenseStride = 32;  // Bytes. Past it, shuffles cost as much as a gather.

inline constexpr unsigned kMostParts = 8;         // Vectors in a block: enough chains to fill two pipelined units.
inline constexpr unsigned kMostPacked = 4;        // Work-items in one register: so many `float4` fill the widest.
inline constexpr unsigned kSizeBudget = 900;      // Vector instructions, past which more parts only slow the build...
inline constexpr unsigned kLatencyBudget = 5000;  // ...unless the loop waits on one chain.
inline constexpr unsigned kScalarLatencyBudget = 12000;  // Scalar instructions are quicker to compile.
inline constexpr unsigned kTooLargeToCopy = 3000;        // Instructions, past which there is one version and one plan.
inline constexpr unsigned kScatteredSize = 16;  // Instructions that one access becomes if it goes lane by lane.

inline constexpr uint64_t kMostLaneBytes = 1 << 20;  // Of private memory, which each lane has a copy of.
inline constexpr uint64_t kMostRoundBytes = 256;     // Likewise where rounds would give each work-item of a group one.

// A draft is worth it while its instructions run at most so often on average. Vectorising one takes as long as some
// 500,000 runs of it, and a kernel is seldom launched only once.
inline constexpr double kDraftRuns = 8192;
inline constexpr double kRunsWithoutRivals = 16 * kDraftRuns;  // A rival gains far less than vectors do.
inline constexpr unsigned kTooSmallToDraft = 40;  // Instructions, with no loop. Starting and linking then take longest.

inline constexpr double kDoubtfulShare = 2.5;  // Lanes may not pay if one part in this many of their work is serial.
inline constexpr double kIdleLanes = 1.6;    // How much longer a divergent loop typically runs than its mean work-item.
inline constexpr double kAlreadyWide = 0.5;  // With this share of full vectors, a kernel keeps its own types...
inline constexpr double kPartlyWide = 0.2;   // ...and with this share of `float4`, that is worth a rival.

}  // namespace heddle::compiler::cost
