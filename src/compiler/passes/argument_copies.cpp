#include "compiler/passes/argument_copies.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

struct Place {
  Value* base;
  int64_t offset = 0;
};

Place place_of(Value* pointer, const DataLayout& layout) {
  Place place{};
  place.base = GetPointerBaseWithConstantOffset(pointer, place.offset, layout);
  return place;
}

/// Collects the uses of `variable`, unless one may do more than read or is a second write.
bool is_only_written_by(AllocaInst& variable, const MemCpyInst& copy, SmallVectorImpl<Instruction*>& users) {
  SmallVector<Value*> pointers{&variable};
  while (!pointers.empty())
    for (const Use& use : pointers.pop_back_val()->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst>(user))
        pointers.push_back(user);
      else if (user->isVolatile() ||
               !((user == &copy && use.getOperandNo() == 0) || isa<LoadInst, LifetimeIntrinsic>(user) ||
                 (isa<MemCpyInst>(user) && use.getOperandNo() == 1)))
        return false;
      users.push_back(user);
    }
  return true;
}

/// Bytes that the copy left out have no value, but reading them must stay harmless.
bool reads_outside(Instruction& user, const AllocaInst& variable, int64_t begin, int64_t end) {
  const DataLayout& layout = user.getDataLayout();
  const auto* copy = dyn_cast<MemCpyInst>(&user);
  if (!copy && !isa<LoadInst>(user)) return false;
  const Place from = place_of(user.getOperand(copy ? 1 : 0), layout);
  if (from.base != &variable) return false;
  const auto* length = copy ? dyn_cast<ConstantInt>(copy->getLength()) : nullptr;
  const uint64_t size = length ? length->getZExtValue() : copy ? 0 : layout.getTypeStoreSize(user.getType());
  return from.offset < begin || from.offset > end || size > static_cast<uint64_t>(end - from.offset);
}

void forward(MemCpyInst& copy) {
  const DataLayout& layout = copy.getDataLayout();
  const Place from = place_of(copy.getRawSource(), layout), to = place_of(copy.getRawDest(), layout);
  auto* argument = dyn_cast<Argument>(from.base);
  auto* variable = dyn_cast<AllocaInst>(to.base);
  const auto* length = dyn_cast<ConstantInt>(copy.getLength());
  SmallVector<Instruction*> users;
  if (!argument || !argument->hasNoAliasAttr() || !argument->onlyReadsMemory() || !variable || !length ||
      argument->getType() != variable->getType() || !is_only_written_by(*variable, copy, users))
    return;
  const int64_t shift = from.offset - to.offset;
  if (any_of(users, [&](Instruction* user) {
        return user != &copy && reads_outside(*user, *variable, to.offset, to.offset + length->getSExtValue());
      }))
    return;
  const Align alignment = commonAlignment(argument->getParamAlign().valueOrOne(), shift);
  for (Instruction* user : users)
    if (auto* address = dyn_cast<GetElementPtrInst>(user))
      address->setNoWrapFlags(GEPNoWrapFlags::none());  // It may start before the argument does.
    else if (auto* load = dyn_cast<LoadInst>(user))
      load->setAlignment(std::min(load->getAlign(), alignment));
    else if (auto* next = dyn_cast<MemCpyInst>(user); next && next != &copy)
      next->setSourceAlignment(std::min(next->getSourceAlign().valueOrOne(), alignment));
    else
      user->eraseFromParent();
  IRBuilder<> builder(variable);
  variable->replaceAllUsesWith(builder.CreatePtrAdd(argument, builder.getInt64(shift)));
  variable->eraseFromParent();
}

}  // namespace

void read_arguments_in_place(Function& kernel) {
  // A copy of a copy comes later in this order.
  SmallVector<MemCpyInst*> copies;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel))
    for (Instruction& instruction : *block)
      if (auto* copy = dyn_cast<MemCpyInst>(&instruction)) copies.push_back(copy);
  for (MemCpyInst* copy : copies) forward(*copy);
}

}  // namespace heddle::compiler
