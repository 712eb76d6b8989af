#include "compiler/vectorize/plan.h"

#include "compiler/vectorize/cost.h"
#include "compiler/vectorize/row_walks.h"
#include "compiler/vectorize/scattered_updates.h"
#include "compiler/vectorize/waits.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr unsigned kMostLanes = 64;    // A mask must fit an i64.
constexpr unsigned kMostParts = 8;     // Enough chains to fill two pipelined units.
constexpr unsigned kSizeBudget = 900;  // Vector instructions, past which more parts only slow the build.
constexpr unsigned kLatencyBudget = 5000;
constexpr unsigned kTooLargeToCopy = 3000;  // Instructions, past which one masked version must serve all blocks.

constexpr unsigned kScatteredSize = 16;  // Instructions that one access becomes if it goes lane by lane.
constexpr double kDoubtfulShare = 2.5;   // Lanes may not pay if one part in this many of their work is serial.
constexpr double kIdleLanes = 1.6;       // How much longer a divergent loop typically runs than its mean work-item.

/// What is known of a region's loop over work-items. A size of 0 is unknown.
struct Extent {
  std::array<uint64_t, 3> size{};
  uint64_t row_multiple = 1;

  uint64_t total() const { return size[0] * size[1] * size[2]; }
  bool one_row() const { return size[1] == 1 && size[2] == 1; }
};

Extent extent_of(const protocol::LaunchClass& launch, const std::array<Bound, 3>& bounds) {
  Extent extent;
  for (unsigned d = 0; d < 3; ++d) {
    const uint64_t size = launch.dimensions != 0 && d >= launch.dimensions ? 1 : launch.local_size[d];
    if (size == 1 || bounds[d].constant == 1)
      extent.size[d] = 1;
    else if (!bounds[d].computed)
      extent.size[d] = std::min(size, bounds[d].constant);
  }
  const bool bounded = bounds[0].computed || bounds[0].constant != UINT64_MAX;
  extent.row_multiple = extent.size[0] ? extent.size[0] & -extent.size[0] : bounded ? 1 : launch.row_multiple;
  return extent;
}

/// Computes the other ids from the local linear id. The global id parameters then give the group's origin.
void derive_ids_from_item(Function& region, const protocol::LaunchClass& launch) {
  IRBuilder<> builder(&region.getEntryBlock().front());
  Value* rest = region.getArg(kItem);
  for (unsigned d = 0; d < 3; ++d) {
    Value* size =
        launch.local_size[d] ? builder.getInt32(launch.local_size[d]) : cast<Value>(region.getArg(kLocalSize + d));
    const bool is_last = d == 2 || d + 1 == launch.dimensions;
    Value* id = is_last ? rest : builder.CreateURem(rest, size);
    rest = is_last ? builder.getInt32(0) : builder.CreateUDiv(rest, size);
    region.getArg(kLocalId + d)->replaceAllUsesWith(id);
    Argument* global = region.getArg(kGlobalId + d);
    auto* sum = builder.Insert(BinaryOperator::CreateNUWAdd(global, builder.CreateZExt(id, global->getType())));
    global->replaceUsesWithIf(sum, [&](const Use& use) { return use.getUser() != sum; });
  }
}

class Planner {
 public:
  Planner(const Region& region, const PlanSettings& settings, Optimiser& optimiser, Remarks& remarks)
      : settings_(settings),
        launch_(settings.launch),
        optimiser_(optimiser),
        remarks_(remarks),
        function_(*region.function),
        plan_{region} {}

  RegionPlan run() {
    if (settings_.scalar && settings_.in_fibers) {
      plan_.linear = true;
      derive_ids_from_item(function_, launch_);
    }
    if (!settings_.scalar) {
      restrict_loop();
      structure();
      if (const char* reason = reason_not_to_widen())
        remarks_.add(Twine("width 1: ") + reason);
      else if (settings_.own_vectors)
        choose_interleaving("its own vector types fill the registers");
      else
        choose_blocks();
      if (plan_.most_lanes() == 1) vectorize_own_loops(function_, optimiser_);
    }
    return std::move(plan_);
  }

 private:
  void structure() {
    normalise_control_flow(function_, optimiser_);
    plan_.tree = std::make_unique<ControlTree>(function_);
  }

  void restrict_loop() {
    const unsigned sub_group = settings_.sub_group_size;
    if (sub_group == 0) plan_.bounds = turn_guards_into_bounds(function_);
    extent_ = extent_of(launch_, plan_.bounds);
    bool changed = false;
    for (unsigned d = 0; d < 3; ++d) {
      const Bound& bound = plan_.bounds[d];
      const bool tighter = bound.constant < (launch_.local_size[d] ? launch_.local_size[d] : UINT64_MAX);
      if (tighter) bound_parameter(function_, kLocalId + d, bound.constant);
      changed |= (tighter && !function_.getArg(kLocalId + d)->use_empty()) || bound.computed;
    }
    const bool narrow =
        extent_.size[0] != 0 && extent_.size[0] < 4 && extent_.total() >= 2 * extent_.size[0] && !changed;
    plan_.linear =
        settings_.in_fibers || (!extent_.one_row() && (sub_group != 0 ? extent_.row_multiple < sub_group : narrow));
    if (plan_.linear) {
      derive_ids_from_item(function_, launch_);
      plan_.bounds = {};
      const uint64_t total = extent_of(launch_, {}).total();
      extent_ = {{total, 1, 1}, total ? total & -total : launch_.row_multiple};
    }
    if (changed || plan_.linear) optimiser_.run(function_, "instcombine<no-verify-fixpoint>,simplifycfg");
  }

  const char* reason_not_to_widen() const {
    if (!plan_.tree->valid()) return "its control flow could not be structured";
    if (settings_.sub_group_size != 0) return nullptr;
    if (extent_.size[0] == 1) return "only one work-item in each row has work here";
    const bool may_spin = any_of(plan_.tree->loops().getLoopsInPreorder(),
                                 [](const Loop* loop) { return !awaited_accesses(*loop).empty(); });
    return may_spin ? "a loop ends on an atomic or volatile value, so it may wait for another work-item" : nullptr;
  }

  std::unique_ptr<ShapeAnalysis> analyse(const Block& block, bool optimistic) const {
    const unsigned multiple =
        launch_.local_size[0] ? launch_.local_size[0] & -launch_.local_size[0] : launch_.row_multiple;
    const bool one_row = extent_of(launch_, {}).one_row();
    return std::make_unique<ShapeAnalysis>(
        *plan_.tree,
        Mapping{block, false, plan_.linear, multiple, launch_.zero_offset ? multiple : 1, one_row, optimistic});
  }

  /// The most vectors at once that the registers and the build time allow. Two are worth some spills.
  unsigned parts_allowed(const Workload& work) const {
    unsigned parts = work.diverges ? kMostParts / 2 : kMostParts;
    // A spill costs most in a tight loop, where it lengthens the very chain that the vectors are to hide.
    const unsigned room = settings_.unit.registers * (work.is_loop && !work.diverges ? 3 : 4) / 2;
    while (parts > 2 && parts * (work.registers + (work.diverges ? 2 : 0)) > room) parts /= 2;
    // A loop that waits on one chain, as a hash does, gains nearly in proportion to the vectors.
    const unsigned budget = work.is_loop && work.latency > work.cycles ? kLatencyBudget : kSizeBudget;
    while (parts > 1 && parts * (work.size + kScatteredSize * work.scattered) > budget) parts /= 2;
    return parts;
  }

  /// Several vectors at once hide the latency of a chain, and share the scalar work.
  static unsigned parts_wanted(const Workload& work) {
    const double cycles = std::max(work.cycles, 0.5);
    const double for_latency = work.is_loop || work.latency > 32 ? work.latency / cycles : 0;
    const double for_overhead = std::min(2 * (work.scalar_cycles + 1) / cycles, work.is_loop ? 8.0 : 4.0);
    return bit_ceil(
        static_cast<unsigned>(std::clamp(std::max(for_latency, for_overhead) + 0.5, 2.0, 1.0 * kMostParts)));
  }

  /// Spreads `parts` vectors over columns and rows, or up to `most` if rows can share their loads.
  Block grow(Block block, unsigned parts, unsigned most) const {
    // With an unknown size, a long block could miss every group.
    const bool long_rows = launch_.row_multiple >= 32 || settings_.free_groups;
    uint64_t widest = extent_.size[0] ? bit_floor(extent_.size[0]) : long_rows ? kMostLanes : 2 * settings_.unit.lanes;
    if (extent_.size[0] && extent_.row_multiple >= block.lanes) widest = extent_.row_multiple;
    const unsigned columns = std::clamp<uint64_t>(std::min<uint64_t>(widest, kMostLanes) / block.lanes, 1, most);
    block.columns = std::min(columns, parts);
    const bool may_be_tall = launch_.dimensions > 1 && launch_.global_size[1] == 0;
    const unsigned tallest = std::min<uint64_t>(most, extent_.size[1] ? extent_.size[1] & -extent_.size[1]
                                                      : may_be_tall   ? 4
                                                                      : 1);
    if (tallest == 1) return block;
    const auto in_rows = analyse({block.lanes, block.columns, 2}, true);
    if (in_rows->has_divergence()) return block;
    block.rows = std::min(tallest, parts / block.columns);
    if (!rows_share_loads(*plan_.tree, *in_rows)) return block;
    block.columns = std::min(columns, most > 4 ? 2U : 1U);
    block.rows = std::min(tallest, most / block.columns);
    return block;
  }

  /// Bytes and shorts fill a register only with `factor` times the lanes. The back end splits the wider values.
  Block with_longer_vectors(Block block, unsigned factor) const {
    if (block.columns < factor && block.rows == 1) block = grow({block.lanes}, factor, factor);
    factor = std::min(block.columns, factor);
    return {block.lanes * factor, block.columns / factor, block.rows};
  }

  void adopt(const Block& wide, const Block& narrow, const Workload& work) {
    plan_.ragged = {extent_.row_multiple < wide.width(), wide.rows > 1 && extent_.size[1] == 0};
    const bool too_large = work.size > kTooLargeToCopy;
    const bool never_whole = extent_.size[0] != 0 && extent_.size[0] < wide.width();
    if (!never_whole && !(too_large && plan_.ragged[0])) plan_.whole = analyse(wide, !too_large);
    if (wide.pack > 1 && plan_.whole && plan_.whole->has_divergence()) plan_.whole.reset();
    if (!plan_.whole || plan_.ragged[0] || plan_.ragged[1] || !plan_.whole->assumptions().empty())
      plan_.partial = analyse(narrow, false);
  }

  void choose_interleaving(StringRef reason) {
    const auto shapes = analyse({1, 2}, true);
    const Workload work = estimate_workload(*plan_.tree, *shapes, settings_.unit.lanes);
    const unsigned pack = shapes->has_divergence() || work.vector_bits == 0
                              ? 1
                              : std::clamp(32 * settings_.unit.lanes / work.vector_bits, 1U, 4U);
    const bool waits = launch_.width != 0 || (work.is_loop && !work.diverges && work.latency > work.cycles);
    const unsigned parts = waits ? std::min(parts_wanted(work), parts_allowed(work)) : 1;
    // Packed work-items share their registers, so the block grows as one of wider lanes would.
    Block block = grow({pack}, pack > 1 ? std::max(parts, 2U) : parts, pack > 1 ? parts_allowed(work) : parts);
    block = {1, block.width(), block.rows, pack};
    if (block.size() > 1) adopt(block, {}, work);
    remarks_.add("width " + Twine(block.size()) + ": " + reason +
                 (block.size() > 1 ? ", and several work-items hide their latency" : ""));
  }

  const char* objection_to_lanes(const Workload& work, const ShapeAnalysis& shapes) {
    if (work.is_loop && work.scattered > 0 && is_better_along_rows(*plan_.tree, shapes, optimiser_))
      return "each work-item walks along a row of its own, so its loop is vectorised instead";
    if (work.diverges && kIdleLanes * work.cycles / shapes.mapping().block.lanes > work.serial_cycles)
      return "its loop is mostly gathers, and work-items leave it at different times";
    return nullptr;
  }

  void choose_blocks() {
    const unsigned forced = bit_floor(std::min(launch_.width, kMostLanes));
    Block narrow{settings_.unit.lanes};
    if (const unsigned exact = settings_.sub_group_size ? settings_.sub_group_size : forced)
      narrow.lanes = std::min(narrow.lanes, exact);
    else if (extent_.size[0])
      narrow.lanes = std::min<uint64_t>(narrow.lanes, bit_ceil(extent_.size[0]));
    Block wide = narrow;
    auto shapes = analyse(narrow, true);
    if (fuse_scattered_updates(*plan_.tree, *shapes)) shapes = analyse(narrow, true);
    const Workload work = estimate_workload(*plan_.tree, *shapes, settings_.unit.lanes);
    const bool free_to_choose = !forced && !settings_.sub_group_size;
    if (free_to_choose) {
      const char* objection = objection_to_lanes(work, *shapes);
      plan_.is_doubtful = objection || work.diverges || kDoubtfulShare * work.serial_part > work.cycles;
      if (objection && !settings_.second_choice) return remarks_.add(Twine("width 1: ") + objection);
      if (!objection && plan_.is_doubtful && settings_.second_choice)
        return choose_interleaving("in case lanes lose more to gathers and idling than they gain");
    }
    if (work.scattered > 0 && unroll_row_walks(*plan_.tree, *shapes, optimiser_)) {
      optimiser_.run(function_, "early-cse,instcombine<no-verify-fixpoint>,simplifycfg");
      structure();
      if (!plan_.tree->valid()) return;
    }
    plan_.is_scattered = work.scattered > 0;
    if (settings_.sub_group_size)
      wide.columns = narrow.columns = settings_.sub_group_size / narrow.lanes;
    else if (forced)
      wide = grow(narrow, forced / narrow.lanes, forced / narrow.lanes);
    else
      wide = grow(narrow, std::min(parts_wanted(work), parts_allowed(work)), parts_allowed(work));

    if (free_to_choose && work.narrow_bytes != 0 && work.size < kSizeBudget / 4)
      wide = with_longer_vectors(wide, 4 / work.narrow_bytes);
    adopt(wide, narrow, work);
    remarks_.add("width " + Twine(wide.size()) + ": " + Twine(wide.columns * wide.rows) + " x " + Twine(wide.lanes) +
                 " lanes" + (wide.rows > 1 ? ", over " + Twine(wide.rows) + " rows" : Twine()) + ", " +
                 (settings_.sub_group_size   ? "which is one sub-group"
                  : forced                   ? "as asked"
                  : wide.size() > wide.lanes ? "since more vectors hide latency and share the scalar work"
                                             : "since more would not fit the group, the registers or the build time"));
  }

  const PlanSettings& settings_;
  const protocol::LaunchClass& launch_;
  Optimiser& optimiser_;
  Remarks& remarks_;
  Function& function_;
  RegionPlan plan_;
  Extent extent_;
};

}  // namespace

RegionPlan plan_region(const Region& region, const PlanSettings& settings, Optimiser& optimiser, Remarks& remarks) {
  return Planner(region, settings, optimiser, remarks).run();
}

}  // namespace heddle::compiler
