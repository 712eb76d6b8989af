#include "compiler/vectorize/rewrite/normalise.h"

#include <llvm/Transforms/Utils/Local.h>

namespace heddle::compiler {
using namespace llvm;

void normalise_control_flow(Function& function, Optimiser& optimiser) {
  for (BasicBlock& block : function) ConstantFoldTerminator(&block);
  removeUnreachableBlocks(function);
  if (function.size() > 1)
    optimiser.run(function, "lower-switch,fix-irreducible,loop-simplify,unify-loop-exits,loop-simplify,lcssa");
}

}  // namespace heddle::compiler
