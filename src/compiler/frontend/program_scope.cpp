#include "compiler/frontend/program_scope.h"

#include <llvm/IR/ReplaceConstant.h>

#include "compiler/base/marks.h"
#include "compiler/base/module_io.h"
#include "compiler/base/primitives.h"
#include "compiler/frontend/interface.h"
#include "protocol/module.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

bool is_mutable(const GlobalValue& global) {
  const auto* variable = dyn_cast<GlobalVariable>(&global);
  return variable && variable->getAddressSpace() == kGlobal && variable->hasInitializer() &&
         !variable->getName().starts_with("llvm.") && !(variable->isConstant() && variable->hasLocalLinkage());
}

SmallVector<GlobalVariable*> variables_in(Constant& initialiser) {
  SmallSetVector<Constant*, 8> parts;
  SmallVector<GlobalVariable*> variables;
  parts.insert(&initialiser);
  for (size_t next = 0; next < parts.size(); ++next) {
    if (auto* variable = dyn_cast<GlobalVariable>(parts[next])) variables.push_back(variable);
    if (isa<GlobalValue>(parts[next])) continue;
    for (Value* operand : parts[next]->operands()) parts.insert(cast<Constant>(operand));
  }
  return variables;
}

/// Whether some code stores the address where another launch could find it.
bool is_published(const Value& address) {
  return any_of(address.uses(), [](const Use& use) {
    if (const auto* store = dyn_cast<StoreInst>(use.getUser()))
      return use.getOperandNo() == 0 && store->getPointerAddressSpace() == kGlobal;
    return isa<GEPOperator, AddrSpaceCastOperator, SelectInst>(use.getUser()) && is_published(*use.getUser());
  });
}

/// Each kernel has its own copy of a constant. So one must move too if its address is shared, or if it holds the
/// address of a variable that moves.
SmallVector<Constant*> variables_to_move(Module& module) {
  SmallPtrSet<GlobalVariable*, 16> moved;
  SmallVector<std::pair<GlobalVariable*, GlobalVariable*>> references;
  for (GlobalVariable& variable : module.globals()) {
    if (!variable.hasInitializer() || variable.getName().starts_with("llvm.") || variable.getAddressSpace() == kLocal)
      continue;
    if (is_mutable(variable) || is_published(variable)) moved.insert(&variable);
    for (GlobalVariable* target : variables_in(*variable.getInitializer()))
      if (target->hasInitializer()) references.emplace_back(&variable, target);
  }
  for (size_t before = 0; before != moved.size();) {
    before = moved.size();
    for (const auto& [from, to] : references)
      if (moved.contains(from) || moved.contains(to)) moved.insert({from, to});
  }
  SmallVector<Constant*> in_order;
  for (GlobalVariable& variable : module.globals())
    if (moved.contains(&variable)) in_order.push_back(&variable);
  return in_order;
}

void initialise(IRBuilderBase& builder, Value* place, Constant* value) {
  if (value->isNullValue() || isa<UndefValue>(value)) return;
  Module& module = *builder.GetInsertBlock()->getModule();
  Type* type = value->getType();
  if (!type->isAggregateType()) {
    builder.CreateAlignedStore(value, place, Align(1));
  } else if (!value->needsRelocation()) {
    auto* copy = new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage, value, "initial", nullptr,
                                    GlobalValue::NotThreadLocal, kConstant);
    builder.CreateMemCpy(place, Align(1), copy, Align(1), module.getDataLayout().getTypeAllocSize(type));
  } else {
    for (unsigned i = 0; i < value->getNumOperands(); ++i)
      initialise(builder, builder.CreateConstGEP2_32(type, place, 0, i), value->getAggregateElement(i));
  }
}

void call_constructors(IRBuilderBase& builder, GlobalVariable& list) {
  for (const Value* entry : list.getInitializer()->operands())
    if (auto* constructor = dyn_cast<Function>(cast<Constant>(entry)->getOperand(1)->stripPointerCasts())) {
      constructor->setCallingConv(CallingConv::SPIR_FUNC);
      builder.CreateCall(constructor)->setCallingConv(CallingConv::SPIR_FUNC);
    }
  list.eraseFromParent();
}

void relocate(GlobalVariable& variable, uint64_t offset) {
  DenseMap<Function*, Value*> addresses;
  variable.removeDeadConstantUsers();
  for (Use& use : make_early_inc_range(variable.uses())) {
    auto* user = dyn_cast<Instruction>(use.getUser());
    if (!user) continue;
    Value*& address = addresses[user->getFunction()];
    if (!address) {
      IRBuilder<> builder(&*user->getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      CallInst* storage = call_primitive(builder, Primitive::Globals);
      const auto number = [&](uint64_t value) { return ConstantAsMetadata::get(builder.getInt64(value)); };
      const uint64_t size = variable.getDataLayout().getTypeAllocSize(variable.getValueType());
      storage->setMetadata(kVariableName,
                           MDNode::get(builder.getContext(), {MDString::get(builder.getContext(), variable.getName()),
                                                              number(offset), number(size)}));
      address = builder.CreateInBoundsPtrAdd(storage, builder.getInt64(offset));
      address = builder.CreateAddrSpaceCast(address, variable.getType());
    }
    use.set(address);
  }
}

}  // namespace

ProgramStorage move_program_scope_variables(Module& module) {
  const SmallVector<Constant*> moved = variables_to_move(module);
  GlobalVariable* constructors = module.getNamedGlobal("llvm.global_ctors");
  if (moved.empty() && !constructors) return {};

  LLVMContext& context = module.getContext();
  Function* kernel = Function::Create(FunctionType::get(Type::getVoidTy(context), false), Function::ExternalLinkage,
                                      protocol::kInitialiserKernel, module);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  IRBuilder<> builder(BasicBlock::Create(context, "", kernel));
  for (Constant* constant : moved) {
    auto* variable = cast<GlobalVariable>(constant);
    initialise(builder, variable, variable->getInitializer());
    variable->setInitializer(Constant::getNullValue(variable->getValueType()));
  }
  if (constructors) call_constructors(builder, *constructors);
  builder.CreateRetVoid();

  convertUsersOfConstantsToInstructions(moved);
  uint64_t size = 0;
  Align strictest;
  for (Constant* constant : moved) {
    auto* variable = cast<GlobalVariable>(constant);
    const Align alignment = module.getDataLayout().getPreferredAlign(variable);
    strictest = std::max(strictest, alignment);
    size = alignTo(size, alignment);
    record_placement(*variable, size);
    relocate(*variable, size);
    size += module.getDataLayout().getTypeAllocSize(variable->getValueType());
    if (variable->use_empty()) variable->eraseFromParent();
  }
  return {std::max<uint64_t>(size, 1), strictest.value()};
}

}  // namespace heddle::compiler
