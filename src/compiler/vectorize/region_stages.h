#pragma once
#include "compiler/vectorize/plan/region_plan.h"

namespace heddle::compiler {

/// Rewrites a region for the way that it will run, and plans its loop and its blocks.
RegionPlan prepare_region(const Region& region, const KernelPlan& kernel, Pipeline& pipeline);

}  // namespace heddle::compiler
