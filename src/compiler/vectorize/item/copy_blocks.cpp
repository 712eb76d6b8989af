#include "compiler/vectorize/item/copy_blocks.h"

#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace heddle::compiler {
using namespace llvm;

void copy_blocks(ArrayRef<BasicBlock*> blocks, Function& target, ValueToValueMapTy& copies) {
  SmallVector<BasicBlock*> added;
  for (BasicBlock* block : blocks) {
    added.push_back(CloneBasicBlock(block, copies, "", &target));
    copies[block] = added.back();
  }
  const auto is_foreign = [&](const Value* value) { return isa<Instruction>(value) && !copies.count(value); };
  for (BasicBlock* block : added) {
    for (PHINode& phi : block->phis())
      phi.removeIncomingValueIf([&](unsigned i) { return !copies.count(phi.getIncomingBlock(i)); }, false);
    for (Instruction& instruction : *block)
      for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange()))
        if (any_of(record.location_ops(), is_foreign)) record.setKillLocation();
  }
  remapInstructionsInBlocks(added, copies);
}

}  // namespace heddle::compiler
