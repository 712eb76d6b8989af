#include "compiler/vectorize/rewrite/streaming_stores.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/base/marks.h"
#include "compiler/passes/memory_objects.h"

namespace heddle::compiler {
using namespace llvm;

void mark_streaming_stores(Function& kernel) {
  SmallVector<Whereabouts> read;
  for (const Instruction& instruction : instructions(kernel)) {
    if (!instruction.mayReadOrWriteMemory() || called_primitive(instruction)) continue;
    // Streaming stores are weakly ordered, so they could pass whatever tells another thread that they are done.
    const bool may_signal = instruction.isAtomic() || instruction.isVolatile() || isa<CallInst>(instruction);
    if (may_signal && tagged_space(instruction).value_or(kGlobal) == kGlobal) return;
    if (instruction.mayReadFromMemory() && !is_contained(read, object_of(instruction)))
      read.push_back(object_of(instruction));
  }
  for (Instruction& instruction : instructions(kernel))
    if (isa<StoreInst>(instruction) && tagged_space(instruction) == kGlobal &&
        none_of(read, [&](const Whereabouts& other) { return may_overlap(object_of(instruction), other); }))
      instruction.setMetadata(kMayStream, MDNode::get(kernel.getContext(), {}));
}

}  // namespace heddle::compiler
