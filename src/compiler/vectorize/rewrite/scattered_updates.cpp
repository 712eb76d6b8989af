#include "compiler/vectorize/rewrite/scattered_updates.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/analysis/addresses.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

std::optional<AtomicRMWInst::BinOp> operation_of(const BinaryOperator& update) {
  switch (update.getOpcode()) {
  case Instruction::Add: return AtomicRMWInst::Add;
  case Instruction::Or: return AtomicRMWInst::Or;
  case Instruction::Xor: return AtomicRMWInst::Xor;
  case Instruction::FAdd: return AtomicRMWInst::FAdd;
  default: return std::nullopt;
  }
}

void fuse(StoreInst& store, const ShapeAnalysis& shapes) {
  Value* pointer = store.getPointerOperand();
  auto* update = dyn_cast<BinaryOperator>(store.getValueOperand());
  const auto operation = update && update->hasOneUse() ? operation_of(*update) : std::nullopt;
  if (!operation || !store.isSimple() || element_size(store) == 0 || shapes[pointer].kind != Shape::Varying) return;
  if (LikelyShapes(shapes).of(pointer).kind != Shape::Varying) return;
  Instruction* before = store.getPrevNode();
  while (before && !before->mayReadOrWriteMemory()) before = before->getPrevNode();
  auto* load = dyn_cast_or_null<LoadInst>(before);
  if (!load || !load->isSimple() || load->getPointerOperand() != pointer || !load->hasOneUse() ||
      load->user_back() != update)
    return;

  auto* fused =
      new AtomicRMWInst(*operation, pointer, update->getOperand(update->getOperand(0) == load ? 1 : 0),
                        store.getAlign(), AtomicOrdering::Monotonic, SyncScope::SingleThread, store.getIterator());
  fused->copyMetadata(store, {LLVMContext::MD_tbaa, LLVMContext::MD_dbg});
  for (Instruction* replaced : std::initializer_list<Instruction*>{&store, update, load}) replaced->eraseFromParent();
}

}  // namespace

void fuse_scattered_updates(const ControlTree& tree, const ShapeAnalysis& shapes) {
  for (Instruction& instruction : make_early_inc_range(instructions(tree.function())))
    if (auto* store = dyn_cast<StoreInst>(&instruction)) fuse(*store, shapes);
}

void lower_thread_private_atomics(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!is_thread_private_atomic(instruction)) continue;
    MDNode* tag = instruction.getMetadata(LLVMContext::MD_tbaa);
    Instruction *before = instruction.getPrevNode(), *after = instruction.getNextNode();
    if (auto* update = dyn_cast<AtomicRMWInst>(&instruction))
      lowerAtomicRMWInst(update);
    else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
      lowerAtomicCmpXchgInst(exchange);
    else if (auto* load = dyn_cast<LoadInst>(&instruction))
      load->setAtomic(AtomicOrdering::NotAtomic);
    else
      cast<StoreInst>(instruction).setAtomic(AtomicOrdering::NotAtomic);
    for (Instruction* added = after->getPrevNode(); added != before; added = added->getPrevNode())
      if (isa<LoadInst, StoreInst>(added)) added->setMetadata(LLVMContext::MD_tbaa, tag);
  }
}

}  // namespace heddle::compiler
