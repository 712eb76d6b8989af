#include "compiler/passes/alignment.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/passes/memory_objects.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr Align kGiven = Align::Constant<protocol::kAlignment>();

Type* with_room(Type* type, Align alignment, const DataLayout& layout) {
  return ArrayType::get(Type::getInt8Ty(type->getContext()), layout.getTypeAllocSize(type) + alignment.value());
}

Value* rounded_up(Value& memory, Align alignment, Function& function) {
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* address = builder.Insert(new PtrToIntInst(&memory, builder.getInt64Ty()));
  return builder.CreatePtrAdd(&memory, builder.CreateAnd(builder.CreateNeg(address), alignment.value() - 1));
}

void realign(AllocaInst& variable) {
  for (User* user : make_early_inc_range(variable.users()))
    if (auto* marker = dyn_cast<LifetimeIntrinsic>(user)) marker->eraseFromParent();
  const SmallVector<Use*> uses(make_pointer_range(variable.uses()));
  variable.moveBefore(variable.getFunction()->getEntryBlock().begin());
  Value* address = rounded_up(variable, variable.getAlign(), *variable.getFunction());
  variable.setAllocatedType(with_room(variable.getAllocatedType(), variable.getAlign(), variable.getDataLayout()));
  variable.setAlignment(kGiven);
  for (Use* use : uses) use->set(address);
}

void realign(GlobalVariable& variable) {
  const Align alignment = *variable.getAlign();
  convertUsersOfConstantsToInstructions({&variable});
  for (Use* use : SmallVector<Use*>(make_pointer_range(variable.uses())))
    if (auto* user = dyn_cast<Instruction>(use->getUser()))
      use->set(rounded_up(variable, alignment, *user->getFunction()));
  variable.replaceInitializer(
      PoisonValue::get(with_room(variable.getValueType(), alignment, variable.getDataLayout())));
  variable.setAlignment(kGiven);
}

}  // namespace

void realign_variables(Module& module) {
  for (GlobalVariable& variable : make_early_inc_range(module.globals()))
    if (is_local_variable(variable) && variable.getAlign().valueOrOne() > kGiven) realign(variable);
  for (Function& function : module)
    for (Instruction& instruction : make_early_inc_range(instructions(function)))
      if (auto* variable = dyn_cast<AllocaInst>(&instruction); variable && variable->getAlign() > kGiven)
        realign(*variable);
}

void forget_alignment(Function& function) {
  const auto proved = [&](Value* pointer, MaybeAlign claimed) {
    return claimed.valueOrOne() == 1 ? Align(1)
                                     : std::min(*claimed, getKnownAlignment(pointer, function.getDataLayout()));
  };
  for (Instruction& instruction : instructions(function)) {
    // Streaming stores have tested their address.
    if (instruction.isAtomic() || instruction.hasMetadata(LLVMContext::MD_nontemporal)) continue;
    if (Value* pointer = getLoadStorePointerOperand(&instruction))
      setLoadStoreAlignment(&instruction, proved(pointer, getLoadStoreAlignment(&instruction)));
    if (auto* block = dyn_cast<MemIntrinsic>(&instruction))
      block->setDestAlignment(proved(block->getRawDest(), block->getDestAlign()));
    if (auto* copy = dyn_cast<MemTransferInst>(&instruction))
      copy->setSourceAlignment(proved(copy->getRawSource(), copy->getSourceAlign()));
  }
}

}  // namespace heddle::compiler
