#pragma once
#include "compiler/vectorize/shape_analysis.h"

namespace heddle::compiler {

/// Finds small loops in which each work-item walks along a row of its own, as in a matrix times a vector, and unrolls
/// them so that one short load for each lane, and a transposition, replace several gathers.
/// If it returns true, the function has changed: normalise it again.
bool unroll_row_walks(const ControlTree& tree, const ShapeAnalysis& shapes, Optimiser& optimiser);

}  // namespace heddle::compiler
