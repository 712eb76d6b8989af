#include "compiler/passes/counters.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::compiler {
using namespace llvm;
using namespace llvm::PatternMatch;

void narrow_counters(Function& function) {
  for (BasicBlock& block : function)
    for (PHINode& counter : block.phis())
      for (Value* next : counter.incoming_values()) {
        Value* step = nullptr;
        if (!match(next, m_Trunc(m_c_Add(m_ZExtOrSExt(m_Specific(&counter)), m_Value(step))))) continue;
        IRBuilder<> builder(cast<Instruction>(next));
        next->replaceAllUsesWith(builder.CreateAdd(&counter, builder.CreateTrunc(step, counter.getType())));
      }
}

}  // namespace heddle::compiler
