#pragma once
#include "compiler/base/optimiser.h"
#include "compiler/prepare/prepare.h"

namespace heddle::compiler {

/// What a draft leaves out.
enum class Draft : uint8_t { WithoutVectors, WithoutRivals };

/// A launch that is over long before its full code could be compiled is better served by a draft. If `scale` is such a
/// launch, returns the largest for which that holds, and else no items.
protocol::DraftLimit draft_limit(Draft draft, const PreparedKernel& kernel, const protocol::LaunchScale& scale,
                                 Optimiser& optimiser);

}  // namespace heddle::compiler
