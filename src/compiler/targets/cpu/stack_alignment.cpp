#include "compiler/targets/cpu/stack_alignment.h"

#include <llvm/IR/IRBuilder.h>

#include "compiler/base/module_io.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr unsigned kWidestVectorBytes = 64;
constexpr unsigned kNeedsAllRegisters = 150;  // Instructions.

}  // namespace

void assume_aligned_stack(Module& module) { module.setOverrideStackAlignment(kWidestVectorBytes); }

Function& align_stack_for(Function& entry) {
  Module& module = *entry.getParent();
  if (module.getOverrideStackAlignment() == 0) return entry;
  Function* outer = &entry;
  // A function that aligns its own stack gives up a register to find the old one.
  if (CodeOptions::of(module).optimise && entry.getInstructionCount() > kNeedsAllRegisters) {
    outer = Function::Create(entry.getFunctionType(), Function::InternalLinkage, entry.getName() + ".align", module);
    outer->setAttributes(entry.getAttributes());
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", outer));
    builder.CreateCall(&entry, SmallVector<Value*>(make_pointer_range(outer->args())));
    builder.CreateRetVoid();
    // Otherwise a namesake in the host could take the call.
    entry.setVisibility(GlobalValue::ProtectedVisibility);
  }
  outer->addFnAttr("stackrealign");
  return *outer;
}

}  // namespace heddle::compiler
