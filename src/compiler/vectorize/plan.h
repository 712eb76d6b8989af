#pragma once
#include <memory>

#include "compiler/vectorize/bounds.h"
#include "compiler/vectorize/regions.h"
#include "compiler/vectorize/shape_analysis.h"
#include "compiler/vectorize/vector_unit.h"

namespace heddle::compiler {

struct PlanSettings {
  protocol::LaunchClass launch;
  VectorUnit unit;
  bool scalar = false;          ///< Run one work-item at a time.
  bool own_vectors = false;     ///< Keep the kernel's vector types, and only interleave work-items.
  unsigned sub_group_size = 0;  ///< If the kernel exchanges values within sub-groups.
  bool transposed = false;      ///< See transposition.h. `launch` is already so.
  bool second_choice = false;   ///< Where the choice between lanes and single work-items is doubtful, make the other.
  bool in_fibers = false;       ///< See waits.h.
  bool free_groups = false;     ///< The runtime chooses the groups, and makes their rows long.
};

/// How to run a region for all work-items of a group. With neither analysis, it runs one work-item at a time.
struct RegionPlan {
  Region region;
  std::array<Bound, 3> bounds;
  std::unique_ptr<ControlTree> tree;
  bool linear = false;
  bool is_doubtful = false;   ///< See PlanSettings::second_choice.
  bool is_scattered = false;  ///< Some access goes lane by lane.
  /// For blocks that lie wholly inside the group and pass the test of this analysis' assumptions.
  std::unique_ptr<ShapeAnalysis> whole;
  /// For the others: one row at a time, under a mask.
  std::unique_ptr<ShapeAnalysis> partial;
  /// Whether a block may reach past the end of dimension 0, and of dimension 1.
  std::array<bool, 2> ragged{};

  unsigned most_lanes() const {
    return whole ? whole->mapping().block.size() : partial ? partial->mapping().block.size() : 1;
  }
};

/// Optimises the region and chooses its blocks.
RegionPlan plan_region(const Region& region, const PlanSettings& settings, Optimiser& optimiser, Remarks& remarks);

}  // namespace heddle::compiler
