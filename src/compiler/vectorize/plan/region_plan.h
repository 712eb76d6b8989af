#pragma once
#include "compiler/vectorize/plan/blocks.h"
#include "compiler/vectorize/regions/regions.h"

namespace heddle::compiler {

/// How to run a region for all work-items of a group.
struct RegionPlan {
  Region region;
  ItemLoop loop;
  Blocks blocks;
  bool is_doubtful = false;   ///< See KernelPlan::second_choice.
  bool is_scattered = false;  ///< Some access goes lane by lane.
};

/// Prints the plan, and the region with the shape of each value and the plan of each access.
void print(llvm::raw_ostream& out, const RegionPlan& plan, const KernelPlan& kernel, Optimiser& optimiser);

}  // namespace heddle::compiler
