#include "compiler/vectorize/rewrite/streaming_stores.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/base/marks.h"
#include "compiler/passes/memory_objects.h"

namespace heddle::compiler {
using namespace llvm;

void mark_streaming_stores(Function& kernel) {
  SmallPtrSet<const MDNode*, 8> read;
  for (const Instruction& instruction : instructions(kernel))
    if (instruction.mayReadFromMemory()) read.insert(instruction.getMetadata(LLVMContext::MD_tbaa));
  for (Instruction& instruction : instructions(kernel))
    if (isa<StoreInst>(instruction) && tagged_space(instruction) == kGlobal &&
        !read.contains(instruction.getMetadata(LLVMContext::MD_tbaa)))
      instruction.setMetadata(kMayStream, MDNode::get(kernel.getContext(), {}));
}

}  // namespace heddle::compiler
