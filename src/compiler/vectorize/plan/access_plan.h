#pragma once
#include "compiler/vectorize/analysis/addresses.h"
#include "compiler/vectorize/plan/kernel_plan.h"

namespace heddle::compiler {

inline constexpr unsigned kLineBytes = 64;
inline constexpr unsigned kChunkBytes = 16;  // Shuffles within this many bytes are the cheap ones on every CPU.

enum class Masking : uint8_t { AllLanes, SomeLanes };

/// How a run of loads or stores is widened.
struct AccessPlan {
  enum class Form : uint8_t {
    Contiguous,
    Reversed,
    Broadcast,  ///< All lanes load from one address.
    Shuffled,   ///< Whole vectors move, and shuffles pick the lanes' elements.
    Spaced,     ///< Lane by lane, at a constant stride.
    Scattered,  ///< Lane by lane, anywhere.
  };
  /// How a contiguous access leaves out the lanes that are off.
  enum class Partial : uint8_t {
    Blend,        ///< It takes all lanes, which is safe in private memory.
    Instruction,  ///< A masked load or store.
    WithinPage,   ///< It takes all lanes if they are in one page.
    IfAllOn,      ///< It takes all lanes if all are on.
  };

  Form form = Form::Scattered;
  int64_t stride = 0;      ///< In bytes, unless scattered.
  bool is_dense = false;   ///< The lanes are close enough to shuffle, whichever form is the faster.
  bool is_tested = false;  ///< The stride is only likely. Where its test fails, the access is scattered.
  /// A test compares each vector's real indices, whose varying part is the same in each round of a loop.
  bool compares_indices = false;
  bool rebases = false;   ///< Lane 0 may be off and wrapped, so its offset is worked out in 32 bits.
  bool is_small = false;  ///< See is_in_small_object().
  bool streams = false;   ///< Whole lines are written past the caches.
  Partial partial = Partial::IfAllOn;
  bool has_masked_instruction = false;
  bool masks_shuffled = false;          ///< A shuffled access takes masked instructions, with no test.
  bool may_touch_off_lanes = false;     ///< They read what they like, and write that back if no other thread sees it.
  bool transposes = false;              ///< Lane by lane, several members move at once.
  bool has_gather_instruction = false;  ///< Or one to scatter, for a store.
  bool has_narrow_index = false;        ///< Scattered offsets are worked out in 32 bits, in twice the lanes.

  bool goes_lane_by_lane() const {
    return form == Form::Scattered || (form == Form::Spaced && stride != 0 && !is_dense);
  }
};

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const AccessPlan& plan);

/// The block's plain loads and stores that need vectors: its runs, and the others each by itself.
std::vector<AccessRun> find_widened_accesses(llvm::BasicBlock& block, const ShapeAnalysis& shapes,
                                             llvm::AAResults& aliases);

AccessPlan plan_access(const AccessRun& run, const ShapeAnalysis& shapes, Masking masking, const KernelPlan& kernel);

}  // namespace heddle::compiler
