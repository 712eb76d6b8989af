#pragma once
#include "compiler/vectorize/plan.h"
#include "protocol/launch_class.h"

namespace heddle::compiler {

/// Builds the protocol::EntryPoint: a loop over groups, around the regions as a state machine, each a loop over blocks
/// of work-items. Deletes the regions, and gives the scratch sizes in `code`.
llvm::Function* build_entry_point(std::vector<RegionPlan> plans, const Frame& frame, const PlanSettings& settings,
                                  Optimiser& optimiser, Remarks& remarks, protocol::KernelCode& code);

}  // namespace heddle::compiler
