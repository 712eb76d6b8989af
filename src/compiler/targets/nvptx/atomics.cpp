#include "compiler/targets/nvptx/atomics.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

/// The hardware's float addition in global memory flushes subnormals. They cannot affect a sum with an operand that is
/// not tiny, so only tiny operands take a compare-and-swap loop.
void keep_subnormals(AtomicRMWInst& update) {
  IRBuilder<> b(&update);
  Value* address = update.getPointerOperand();
  Value* operand = update.getValOperand();
  if (update.getOperation() == AtomicRMWInst::FSub) operand = b.CreateFNeg(operand);
  update.setOperation(AtomicRMWInst::FAdd);
  update.setOperand(1, operand);
  Value* tiny =
      b.CreateFCmpOLT(b.CreateUnaryIntrinsic(Intrinsic::fabs, operand), ConstantFP::get(b.getFloatTy(), 0x1p-100));
  Instruction *slow = nullptr, *fast = nullptr;
  SplitBlockAndInsertIfThenElse(tiny, update.getIterator(), &slow, &fast);
  PHINode* result = PHINode::Create(b.getFloatTy(), 3, "", update.getIterator());
  update.replaceAllUsesWith(result);
  update.moveBefore(fast->getIterator());
  result->addIncoming(&update, update.getParent());

  BasicBlock *read = slow->getParent(), *done = result->getParent();
  BasicBlock* swap = BasicBlock::Create(b.getContext(), "", done->getParent(), done);
  slow->eraseFromParent();
  b.SetInsertPoint(read);
  LoadInst* old = b.CreateAlignedLoad(b.getInt32Ty(), address, Align(4));
  old->setAtomic(AtomicOrdering::Monotonic, update.getSyncScopeID());
  Value* value = b.CreateBitCast(old, b.getFloatTy());
  Value* sum = b.CreateBitCast(b.CreateFAdd(value, operand), b.getInt32Ty());
  b.CreateCondBr(b.CreateICmpEQ(sum, old), done, swap);  // Adding zero is common, and must not contend.
  b.SetInsertPoint(swap);
  Value* exchange = b.CreateAtomicCmpXchg(address, old, sum, Align(4), AtomicOrdering::Monotonic,
                                          AtomicOrdering::Monotonic, update.getSyncScopeID());
  b.CreateCondBr(b.CreateExtractValue(exchange, 1), done, read);
  result->addIncoming(value, read);
  result->addIncoming(value, swap);
}

}  // namespace

void lower_atomics(Function& function) {
  LLVMContext& context = function.getContext();
  SmallVector<AtomicRMWInst*> float_sums;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction);
    if (!scope) continue;
    if (scope == context.getOrInsertSyncScopeID("workgroup"))
      setAtomicSyncScopeID(&instruction, *(scope = context.getOrInsertSyncScopeID("block")));
    auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    if (!update) continue;
    const AtomicOrdering order = update->getOrdering();
    update->setOrdering(AtomicOrdering::Monotonic);
    IRBuilder<> builder(update);
    if (isReleaseOrStronger(order))
      builder.CreateFence(order == AtomicOrdering::SequentiallyConsistent ? order : AtomicOrdering::AcquireRelease,
                          *scope);
    builder.SetInsertPoint(update->getNextNode());
    if (isAcquireOrStronger(order)) builder.CreateFence(AtomicOrdering::AcquireRelease, *scope);
    const bool adds = is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub}, update->getOperation());
    if (adds && update->getType()->isFloatTy()) float_sums.push_back(update);
  }
  for (AtomicRMWInst* update : float_sums) keep_subnormals(*update);
}

}  // namespace heddle::compiler::nvptx
