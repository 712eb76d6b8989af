#include "compiler/vectorize/row_walks.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include "compiler/passes/unroll.h"
#include "compiler/vectorize/addresses.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr size_t kLargestBody = 40;
constexpr unsigned kWordsPerChunk = 4;

bool walks_a_row(Instruction& instruction, const Loop& loop, const ShapeAnalysis& shapes, ScalarEvolution& evolution) {
  const unsigned size = element_size(instruction);
  if (size < 4 || !isa<LoadInst>(instruction)) return false;
  Value* pointer = instruction.getOperand(0);
  if (const Shape shape = shapes[pointer]; shape.kind == Shape::Strided && std::abs(shape.stride) <= 4 * size)
    return false;
  const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(pointer));
  const auto* step =
      walk && walk->getLoop() == &loop ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution)) : nullptr;
  return step && step->getAPInt() == size;
}

}  // namespace

bool unroll_row_walks(const ControlTree& tree, const ShapeAnalysis& shapes, Optimiser& optimiser) {
  Function& function = tree.function();
  SmallPtrSet<const BasicBlock*, 4> candidates;
  for (const Loop* loop : tree.loops().getLoopsInPreorder())
    if (loop->getNumBlocks() == 1 && loop->getHeader()->size() <= kLargestBody && !shapes.loop_diverges(loop))
      candidates.insert(loop->getHeader());
  if (candidates.empty()) return false;
  return unroll_loops(function, optimiser, [&](Loop& loop, ScalarEvolution& evolution) {
    const bool walks = candidates.contains(loop.getHeader()) && any_of(*loop.getHeader(), [&](Instruction& each) {
                         return walks_a_row(each, loop, shapes, evolution);
                       });
    return walks ? kWordsPerChunk : 0;
  });
}

}  // namespace heddle::compiler
