#pragma once
#include <llvm/Analysis/AliasAnalysis.h>

#include "compiler/base/remarks.h"
#include "compiler/vectorize/analysis/shape_analysis.h"
#include "compiler/vectorize/item/item_function.h"
#include "compiler/vectorize/plan/kernel_plan.h"

namespace heddle::compiler {

struct WidenContext {
  const ControlTree& tree;
  const ShapeAnalysis& shapes;
  llvm::AAResults& aliases;
  const KernelPlan& kernel;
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
