#include "compiler/vectorize/widen/wide_masks.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::compiler {
using namespace llvm;
using namespace llvm::PatternMatch;
namespace {

bool is_mask(const Value& value) { return value.getType()->isVectorTy() && value.getType()->isIntOrIntVectorTy(1); }

class MaskCarrier {
 public:
  explicit MaskCarrier(Function& function) : builder_(function.getContext()) {
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
      for (Instruction& instruction : *block)
        if (is_mask(instruction)) masks_.push_back(&instruction);
  }

  void run() {
    for (Instruction* mask : masks_) wide_[mask] = widen(*mask);
    for (Instruction* mask : masks_)
      if (auto* phi = dyn_cast<PHINode>(mask))
        for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
          cast<PHINode>(wide_[phi])->addIncoming(wide(value), block);
    for (Instruction* mask : masks_)
      for (Use& use : make_early_inc_range(mask->uses())) {
        auto* user = cast<Instruction>(use.getUser());
        if (user == wide_[mask] || isa<PHINode>(user) || (isa<CmpInst>(mask) && user->getParent() == mask->getParent()))
          continue;
        builder_.SetInsertPoint(user);
        use.set(builder_.CreateIsNeg(wide_[mask]));
      }
  }

 private:
  Type* wide_type(const Value& mask) { return mask.getType()->getWithNewBitWidth(32); }

  Value* wide(Value* mask) {
    if (Value* known = wide_.lookup(mask)) return known;
    return isa<Constant>(mask) ? builder_.CreateSExt(mask, wide_type(*mask)) : PoisonValue::get(wide_type(*mask));
  }

  Value* widen(Instruction& mask) {
    builder_.SetInsertPoint(&mask);
    if (isa<PHINode>(mask)) return builder_.CreatePHI(wide_type(mask), mask.getNumOperands());
    Value *a = nullptr, *b = nullptr;
    // Only the back end follows, and to it a lane of poison is some bits.
    if (match(&mask, m_LogicalAnd(m_Value(a), m_Value(b)))) return builder_.CreateAnd(wide(a), wide(b));
    if (match(&mask, m_LogicalOr(m_Value(a), m_Value(b)))) return builder_.CreateOr(wide(a), wide(b));
    if (match(&mask, m_Xor(m_Value(a), m_Value(b)))) return builder_.CreateXor(wide(a), wide(b));
    if (isa<FreezeInst>(mask)) return wide(mask.getOperand(0));
    builder_.SetInsertPoint(mask.getNextNode());
    return builder_.CreateSExt(&mask, wide_type(mask));
  }

  IRBuilder<> builder_;
  SmallVector<Instruction*> masks_;
  DenseMap<Value*, Value*> wide_;
};

}  // namespace

void carry_masks_wide(Function& function) { MaskCarrier(function).run(); }

}  // namespace heddle::compiler
