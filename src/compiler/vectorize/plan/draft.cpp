#include "compiler/vectorize/plan/draft.h"

#include <llvm/Analysis/LoopInfo.h>

#include "compiler/vectorize/analysis/cost_table.h"
#include "compiler/vectorize/analysis/run_counts.h"

namespace heddle::compiler {
using namespace llvm;

protocol::DraftLimit draft_limit(Draft draft, const PreparedKernel& kernel, const protocol::LaunchScale& scale,
                                 Optimiser& optimiser) {
  constexpr uint64_t kHeadroom = 4;  // So that a somewhat larger launch does not wait for new code.
  Function& function = *kernel.function;
  FunctionAnalysisManager& analyses = optimiser.fresh_analyses();
  if (function.getInstructionCount() <= cost::kTooSmallToDraft && analyses.getResult<LoopAnalysis>(function).empty())
    return {};
  const double brief = draft == Draft::WithoutVectors ? cost::kDraftRuns : cost::kRunsWithoutRivals;
  const auto runs = [&](uint64_t items, uint64_t integer) {
    return count_runs(function, analyses.getResult<LoopAnalysis>(function),
                      analyses.getResult<ScalarEvolutionAnalysis>(function), kernel.launch, items, integer);
  };
  const uint64_t bounds = runs(scale.items, 0).arguments, integer = scale.largest_of(bounds);
  if (!(runs(scale.items, integer).mean <= brief)) return {};
  const auto fits = [&](uint64_t items, uint64_t most) { return runs(items, most).mean <= kHeadroom * brief; };
  protocol::DraftLimit limit{scale.items, UINT64_MAX, bounds};
  if (!fits(limit.items, limit.largest_integer)) limit.largest_integer = SaturatingMultiply<uint64_t>(integer, 2);
  if (!fits(limit.items, limit.largest_integer)) limit.largest_integer = integer;
  while (fits(2 * limit.items, limit.largest_integer)) limit.items *= 2;
  return limit;
}

}  // namespace heddle::compiler
