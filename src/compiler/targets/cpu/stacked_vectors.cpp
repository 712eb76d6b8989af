#include "compiler/targets/cpu/stacked_vectors.h"

#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr uint64_t kVectorBytes = 16;
constexpr uint64_t kRegistersForArguments = 4;

bool stacks_vectors(const Function& function) {
  uint64_t registers = 0;
  for (Type* type : function.getFunctionType()->params())
    if (type->isVectorTy() || type->isFloatingPointTy())
      registers += divideCeil(type->getPrimitiveSizeInBits(), 8 * kVectorBytes);
  return registers > kRegistersForArguments &&
         any_of(function.args(), [](const Argument& each) { return each.getType()->isVectorTy(); });
}

void rewrite(Function& function) {
  IRBuilder<> builder(function.getContext());
  SmallVector<Type*> types;
  AttributeList attributes = function.getAttributes();
  for (const Argument& argument : function.args()) {
    Type* type = argument.getType();
    if (type->isVectorTy()) attributes = attributes.removeParamAttributes(builder.getContext(), argument.getArgNo());
    types.push_back(type->isVectorTy() ? builder.getIntNTy(type->getPrimitiveSizeInBits()) : type);
  }
  Function* changed = Function::Create(FunctionType::get(function.getReturnType(), types, false), function.getLinkage(),
                                       "", function.getParent());
  changed->setAttributes(attributes);
  changed->setSubprogram(function.getSubprogram());
  changed->takeName(&function);
  changed->splice(changed->begin(), &function);
  builder.SetInsertPoint(changed->getEntryBlock().begin());
  for (auto [before, after] : zip(function.args(), changed->args()))
    before.replaceAllUsesWith(builder.CreateBitCast(&after, before.getType()));
  for (User* user : make_early_inc_range(function.users())) {
    auto* call = cast<CallInst>(user);
    builder.SetInsertPoint(call);
    SmallVector<Value*> arguments;
    for (auto [argument, type] : zip(call->args(), types)) arguments.push_back(builder.CreateBitCast(argument, type));
    call->replaceAllUsesWith(builder.CreateCall(changed, arguments));
    call->eraseFromParent();
  }
  function.eraseFromParent();
}

}  // namespace

bool misaligns_stacked_vectors(const Module& module) {
  return module.getDataLayout().getStackAlignment().valueOrOne() < kVectorBytes;
}

void pass_vectors_as_integers(Module& module) {
  for (Function* function : SmallVector<Function*>(make_pointer_range(module)))
    if (function->hasLocalLinkage() && !function->hasAddressTaken() && stacks_vectors(*function)) rewrite(*function);
}

}  // namespace heddle::compiler
