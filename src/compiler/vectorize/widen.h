#pragma once
#include <llvm/Analysis/AliasAnalysis.h>

#include "compiler/vectorize/item_function.h"
#include "compiler/vectorize/remarks.h"
#include "compiler/vectorize/shape_analysis.h"
#include "compiler/vectorize/vector_unit.h"

namespace heddle::compiler {

/// Metadata on a store that may bypass the caches.
inline constexpr const char* kMayStream = "heddle.may-stream";

struct WidenContext {
  const ControlTree& tree;
  const ShapeAnalysis& shapes;
  llvm::AAResults& aliases;
  VectorUnit unit;
  bool small_buffers = false;

  Remarks& remarks;
};

/// Emits, at the builder, the code of an item function for one block of work-items. `parameters` are those of the
/// block's first work-item. If `count` is given, only that many lanes run. A block of several rows must not diverge.
void widen(llvm::IRBuilderBase& builder, const WidenContext& context, const Parameters& parameters, llvm::Value* count);

/// Emits the test that the analysis' assumptions hold for that block.
llvm::Value* test_assumptions(llvm::IRBuilderBase& builder, const ShapeAnalysis& shapes, const Parameters& parameters);

/// The parameters of the first work-item in another row of the block.
Parameters parameters_of_row(llvm::IRBuilderBase& builder, Parameters parameters, const Block& block, unsigned row);

}  // namespace heddle::compiler
