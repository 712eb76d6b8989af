#include "compiler/targets/cpu/sink_addresses.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

/// With fewer, the back end's own choice is better: some instructions have no offset.
constexpr size_t kLeastAddresses = 16;

bool is_offset(const Value* value) {
  const auto* address = dyn_cast<GetElementPtrInst>(value);
  return address && address->getType()->isPointerTy() && address->hasAllConstantIndices();
}

bool takes_offsets(const Use& use) {
  const User* user = use.getUser();
  if (const auto* call = dyn_cast<IntrinsicInst>(user))
    return call->getIntrinsicID() == Intrinsic::masked_load || call->getIntrinsicID() == Intrinsic::masked_store;
  return getLoadStorePointerOperand(user) == use.get() || isa<GetElementPtrInst>(user);
}

bool is_distant(const Use& use) {
  return takes_offsets(use) &&
         cast<Instruction>(use.getUser())->getParent() != cast<Instruction>(use.get())->getParent();
}

}  // namespace

void sink_addresses(Function& function) {
  if (function.isDeclaration()) return;
  // Uses come before what they use, so that a chain of offsets sinks whole.
  SmallVector<Instruction*> addresses;
  for (BasicBlock* block : post_order(&function))
    for (Instruction& instruction : reverse(*block))
      if (is_offset(&instruction)) addresses.push_back(&instruction);
  const size_t distant = count_if(addresses, [](const Instruction* each) { return any_of(each->uses(), is_distant); });
  if (distant < kLeastAddresses) return;
  for (Instruction* address : addresses) {
    SmallDenseMap<BasicBlock*, Instruction*> copies;
    for (Use& use : make_early_inc_range(address->uses())) {
      if (!is_distant(use)) continue;
      BasicBlock* block = cast<Instruction>(use.getUser())->getParent();
      Instruction*& copy = copies[block];
      if (!copy) (copy = address->clone())->insertBefore(block->getFirstInsertionPt());
      use.set(copy);
    }
    if (address->use_empty()) address->eraseFromParent();
  }
}

}  // namespace heddle::compiler
