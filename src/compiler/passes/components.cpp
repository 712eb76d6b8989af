#include "compiler/passes/components.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

bool is_shared_vector(Instruction& access) {
  const Value* pointer = getLoadStorePointerOperand(&access);
  return getLoadStoreType(&access)->isVectorTy() && pointer->getType()->getPointerAddressSpace() != kPrivate &&
         !isa<AllocaInst>(getUnderlyingObject(pointer));
}

/// One component of a vector. With no vector, it is undefined.
struct Component {
  Value* vector;
  unsigned index;
};

/// Follows a component back through the instructions that only move it.
Component source_of(Component component) {
  if (auto* constant = dyn_cast<Constant>(component.vector);
      constant && isa_and_nonnull<UndefValue>(constant->getAggregateElement(component.index)))
    return {};
  if (auto* shuffle = dyn_cast<ShuffleVectorInst>(component.vector)) {
    const int index = shuffle->getMaskValue(component.index);
    const unsigned length = cast<FixedVectorType>(shuffle->getOperand(0)->getType())->getNumElements();
    return index < 0 ? Component{} : source_of({shuffle->getOperand(index / length), index % length});
  }
  auto* insert = dyn_cast<InsertElementInst>(component.vector);
  const auto* at = insert ? dyn_cast<ConstantInt>(insert->getOperand(2)) : nullptr;
  return at && !at->equalsInt(component.index) ? source_of({insert->getOperand(0), component.index}) : component;
}

/// Whether `value` is what the store's address holds, loaded just before.
bool is_old_value(Value* value, StoreInst& store) {
  const auto* load = dyn_cast_or_null<LoadInst>(value);
  if (!load || load->getPointerOperand() != store.getPointerOperand()) return false;
  const Instruction* before = store.getPrevNode();
  while (before && !before->mayReadOrWriteMemory()) before = before->getPrevNode();
  return before == load;
}

Value* component_address(IRBuilderBase& builder, Instruction& access, Value* index) {
  return builder.CreateGEP(getLoadStoreType(&access)->getScalarType(), getLoadStorePointerOperand(&access), index);
}

Align component_alignment(Instruction& access) {
  return commonAlignment(getLoadStoreAlignment(&access), getLoadStoreType(&access)->getScalarSizeInBits() / 8);
}

/// Deletes the moves that nothing uses any more, and a load behind them even if it is volatile.
void delete_unused(Value* value) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || !instruction->use_empty() || !isa<ShuffleVectorInst, InsertElementInst, LoadInst>(value) ||
      !value->getType()->isVectorTy())
    return;
  const SmallVector<WeakVH, 3> operands(instruction->value_op_begin(), instruction->value_op_end());
  instruction->eraseFromParent();
  for (Value* operand : operands)
    if (operand) delete_unused(operand);
}

void narrow(StoreInst& store) {
  IRBuilder<> builder(&store);
  Value* whole = store.getValueOperand();
  const auto put = [&](Value* index, Value* value) {
    builder.CreateAlignedStore(value, component_address(builder, store, index), component_alignment(store),
                               store.isVolatile());
  };
  const unsigned length = cast<FixedVectorType>(whole->getType())->getNumElements();
  const Component first = source_of({whole, 0});
  if (auto* insert = dyn_cast_or_null<InsertElementInst>(first.vector);
      insert && !isa<Constant>(insert->getOperand(2)) &&
      is_old_value(source_of({insert->getOperand(0), 0}).vector, store)) {
    put(insert->getOperand(2), insert->getOperand(1));
  } else {
    SmallVector<std::pair<unsigned, Component>> assigned;
    bool keeps_any = false;
    for (unsigned index = 0; index < length; ++index) {
      const Component source = source_of({whole, index});
      const bool kept = source.index == index && is_old_value(source.vector, store);
      keeps_any |= kept;
      if (!kept && source.vector) assigned.emplace_back(index, source);
    }
    if (!keeps_any) {
      if (length == 4 && !source_of({whole, 3}).vector)
        store.setOperand(
            0, builder.CreateInsertElement(whole, Constant::getNullValue(whole->getType()->getScalarType()), 3));
      return;
    }
    for (const auto& [index, source] : assigned) {
      auto* insert = dyn_cast<InsertElementInst>(source.vector);
      put(builder.getInt32(index), insert && isa<Constant>(insert->getOperand(2))
                                       ? insert->getOperand(1)
                                       : builder.CreateExtractElement(source.vector, source.index));
    }
  }
  store.eraseFromParent();
  delete_unused(whole);
}

void narrow(LoadInst& load) {
  Instruction* user = load.user_back();
  // A vector of three is loaded as four and cut down.
  if (auto* cut = dyn_cast<ShuffleVectorInst>(user); cut && cut->isIdentityWithExtract() && cut->hasOneUse() &&
                                                     isa<ExtractElementInst, ShuffleVectorInst>(cut->user_back()))
    user = cut->user_back();
  IRBuilder<> builder(&load);
  const auto get = [&](unsigned index) {
    return builder.CreateAlignedLoad(load.getType()->getScalarType(),
                                     component_address(builder, load, builder.getInt32(index)),
                                     component_alignment(load), load.isVolatile());
  };
  Value* result = nullptr;
  if (const auto* at = isa<ExtractElementInst>(user) ? dyn_cast<ConstantInt>(user->getOperand(1)) : nullptr) {
    result = get(at->getZExtValue());
  } else if (auto* shuffle = dyn_cast<ShuffleVectorInst>(user); shuffle && isa<UndefValue>(shuffle->getOperand(1))) {
    result = PoisonValue::get(shuffle->getType());
    for (const auto [to, from] : enumerate(shuffle->getShuffleMask()))
      if (from >= 0) result = builder.CreateInsertElement(result, get(from), to);
  }
  if (!result) return;
  Value* whole = user->getOperand(0);
  user->replaceAllUsesWith(result);
  user->eraseFromParent();
  delete_unused(whole);
}

}  // namespace

void narrow_component_stores(Function& function) {
  SmallVector<StoreInst*> stores;
  for (Instruction& instruction : instructions(function))
    if (auto* store = dyn_cast<StoreInst>(&instruction); store && is_shared_vector(*store)) stores.push_back(store);
  for (StoreInst* store : stores) narrow(*store);
}

void narrow_component_loads(Function& function) {
  SmallVector<LoadInst*> loads;
  for (Instruction& instruction : instructions(function))
    if (auto* load = dyn_cast<LoadInst>(&instruction); load && is_shared_vector(*load) && load->hasOneUse())
      loads.push_back(load);
  for (LoadInst* load : loads) narrow(*load);
}

}  // namespace heddle::compiler
