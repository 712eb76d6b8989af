#pragma once
#include "compiler/vectorize/plan/region_plan.h"
#include "protocol/launch_class.h"

namespace heddle::compiler {

/// Builds the protocol::EntryPoint: a loop over groups, around the regions as a state machine, each a loop over blocks
/// of work-items. Deletes the regions, and gives the scratch sizes in `code`.
llvm::Function* build_entry_point(llvm::ArrayRef<RegionPlan> plans, const Frame& frame, const KernelPlan& kernel,
                                  Pipeline& pipeline, protocol::KernelCode& code);

}  // namespace heddle::compiler
