#pragma once
#include "compiler/base/optimiser.h"
#include "compiler/prepare/prepare.h"

namespace heddle::compiler {

/// A launch that is over long before its vector code could be compiled is better served by a draft, which runs one
/// work-item at a time. If `scale` is such a launch, returns the largest for which that holds, and else no items.
protocol::DraftLimit draft_limit(const PreparedKernel& kernel, const protocol::LaunchScale& scale,
                                 Optimiser& optimiser);

}  // namespace heddle::compiler
