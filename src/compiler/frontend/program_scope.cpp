#include "compiler/frontend/program_scope.h"

#include <llvm/IR/ReplaceConstant.h>

#include "compiler/base/module_io.h"
#include "compiler/base/primitives.h"
#include "protocol/module.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

bool is_mutable(const GlobalValue& global) {
  const auto* variable = dyn_cast<GlobalVariable>(&global);
  return variable && variable->getAddressSpace() == kGlobal && variable->hasInitializer() &&
         !variable->getName().starts_with("llvm.") && !(variable->isConstant() && variable->hasLocalLinkage());
}

/// A constant that holds the address of a moved variable must move too.
bool must_move(GlobalVariable& variable) {
  if (is_mutable(variable)) return true;
  if (!variable.hasInitializer() || variable.getName().starts_with("llvm.")) return false;
  SmallSetVector<const Constant*, 8> parts;
  parts.insert(variable.getInitializer());
  for (size_t next = 0; next < parts.size(); ++next) {
    if (const auto* global = dyn_cast<GlobalValue>(parts[next]); global && is_mutable(*global)) return true;
    for (const Value* operand : parts[next]->operands()) parts.insert(cast<Constant>(operand));
  }
  return false;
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
      address = builder.CreateInBoundsPtrAdd(call_primitive(builder, Primitive::Globals), builder.getInt64(offset));
      address = builder.CreateAddrSpaceCast(address, variable.getType());
    }
    use.set(address);
  }
}

}  // namespace

uint64_t move_program_scope_variables(Module& module) {
  SmallVector<Constant*> moved;
  for (GlobalVariable& variable : module.globals())
    if (must_move(variable)) moved.push_back(&variable);
  GlobalVariable* constructors = module.getNamedGlobal("llvm.global_ctors");
  if (moved.empty() && !constructors) return 0;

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
  for (Constant* constant : moved) {
    auto* variable = cast<GlobalVariable>(constant);
    size = alignTo(size, module.getDataLayout().getPreferredAlign(variable));
    relocate(*variable, size);
    size += module.getDataLayout().getTypeAllocSize(variable->getValueType());
    if (variable->use_empty()) variable->eraseFromParent();
  }
  return std::max<uint64_t>(size, 1);
}

}  // namespace heddle::compiler
