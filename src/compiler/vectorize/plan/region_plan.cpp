#include "compiler/vectorize/plan/region_plan.h"

#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/Support/FormattedStream.h>

#include "compiler/vectorize/plan/access_plan.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

class Annotations final : public AssemblyAnnotationWriter {
 public:
  explicit Annotations(const ShapeAnalysis& shapes) : shapes_(shapes) {}

  void printInfoComment(const Value& value, formatted_raw_ostream& out) override {
    constexpr unsigned kCommentColumn = 80;
    const auto* instruction = dyn_cast<Instruction>(&value);
    if (!instruction) return;
    out.PadToColumn(kCommentColumn) << "; ";
    if (instruction->isTerminator())
      out << (shapes_.branch_diverges(instruction->getParent()) ? "divergent" : "uniform");
    else
      out << shapes_[instruction] << (is_contained(shapes_.assumptions(), instruction) ? ", assumed" : "");
    if (const auto access = accesses.find(instruction); access != accesses.end()) out << "; " << access->second;
  }

  DenseMap<const Instruction*, AccessPlan> accesses;

 private:
  const ShapeAnalysis& shapes_;
};

}  // namespace

void print(raw_ostream& out, const RegionPlan& plan, const KernelPlan& kernel, Optimiser& optimiser) {
  out << plan.blocks << (plan.loop.linear ? "\n  along the local linear id" : "")
      << (plan.is_doubtful ? "\n  doubtful" : "");
  for (const auto [d, bound] : enumerate(plan.loop.bounds))
    if (bound.computed || bound.constant != UINT64_MAX)
      out << "\n  dimension " << d << " ends at "
          << (bound.computed ? "a computed bound" : std::to_string(bound.constant));
  out << "\n";
  Function& function = *plan.region.function;
  const auto& mapping = plan.blocks.whole ? plan.blocks.whole : plan.blocks.partial;
  if (!mapping) return function.print(out);
  const ControlTree tree(function);
  const ShapeAnalysis shapes(tree, *mapping);
  Annotations annotations(shapes);
  AAResults& aliases = optimiser.fresh_analyses().getResult<AAManager>(function);
  for (BasicBlock& block : function) {
    const Masking masking = shapes.is_masked(&block) || !plan.blocks.whole ? Masking::SomeLanes : Masking::AllLanes;
    for (const AccessRun& run : find_widened_accesses(block, shapes, aliases))
      annotations.accesses[run.leader] = plan_access(run, shapes, masking, kernel);
  }
  function.print(out, &annotations);
}

}  // namespace heddle::compiler
