#pragma once
#include "compiler/vectorize/analysis/shape_analysis.h"

namespace heddle::compiler {

/// A pointer that starts differently in each work-item and then moves alike in all becomes its start plus an offset.
/// The offset is one scalar, and the start shows where the addresses come from. Addresses wrap, so this is exact.
bool split_walking_pointers(const ControlTree& tree, const ShapeAnalysis& shapes);

}  // namespace heddle::compiler
