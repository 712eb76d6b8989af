#include "compiler/library/body.h"

#include <llvm/IR/MDBuilder.h>

namespace heddle::compiler::library {

Type* Body::element_type(const Parameter& parameter) {
  if (parameter.kind != Parameter::Kind::Float) return getIntNTy(parameter.bits);
  if (parameter.bits == 16) return getHalfTy();
  return parameter.bits == 32 ? getFloatTy() : getDoubleTy();
}

Value* Body::splat(Value* value, unsigned lanes) {
  return lanes == 1 || value->getType()->isVectorTy() ? value : CreateVectorSplat(lanes, value);
}

Value* Body::lane(Value* value, unsigned index) {
  return value->getType()->isVectorTy() ? CreateExtractElement(value, index) : value;
}

Value* Body::from_lanes(unsigned lanes, llvm::function_ref<Value*(unsigned)> make) {
  Value* first = make(0);
  if (lanes == 1) return first;
  Value* result = llvm::PoisonValue::get(llvm::FixedVectorType::get(first->getType(), lanes));
  for (unsigned i = 0; i < lanes; i++) result = CreateInsertElement(result, i == 0 ? first : make(i), i);
  return result;
}

Value* Body::resize_float(Value* value, Type* element) {
  return CreateFPCast(value, value->getType()->getWithNewType(element->getScalarType()));
}

Value* Body::intrinsic(Intrinsic::ID id, Values arguments) {
  return CreateIntrinsic(id, {arguments.front()->getType()}, arguments);
}

Value* Body::call(llvm::Function* callee, Values arguments) {
  llvm::SmallVector<Value*, 12> cast(arguments);
  for (auto [value, type] : llvm::zip(cast, callee->getFunctionType()->params()))
    if (type->isPointerTy()) value = CreateAddrSpaceCast(value, type);
  llvm::CallInst* result = CreateCall(callee, cast);
  result->setCallingConv(callee->getCallingConv());
  return result;
}

Value* Body::group_memory(llvm::StringRef name, unsigned bytes) {
  if (llvm::GlobalVariable* existing = module().getNamedGlobal(name)) return existing;
  Type* type = llvm::ArrayType::get(getInt8Ty(), bytes);
  auto* variable =
      new llvm::GlobalVariable(module(), type, false, llvm::GlobalValue::InternalLinkage, llvm::UndefValue::get(type),
                               name, nullptr, llvm::GlobalValue::NotThreadLocal, kLocal);
  variable->setAlignment(llvm::Align(8));
  return variable;
}

llvm::BasicBlock* Body::new_block() { return llvm::BasicBlock::Create(getContext(), "", &function_); }

Value* Body::choose(Value* condition, Arm if_true, Arm if_false, bool rarely) {
  llvm::BasicBlock* true_block = new_block();
  llvm::BasicBlock* false_block = new_block();
  llvm::BasicBlock* join = new_block();
  CreateCondBr(condition, true_block, false_block,
               rarely ? llvm::MDBuilder(getContext()).createUnlikelyBranchWeights() : nullptr);
  auto fill = [&](llvm::BasicBlock*& block, Arm arm) {
    SetInsertPoint(block);
    Value* value = arm();
    block = GetInsertBlock();
    CreateBr(join);
    return value;
  };
  Value* true_value = fill(true_block, if_true);
  Value* false_value = fill(false_block, if_false);
  SetInsertPoint(join);
  if (!true_value || true_value->getType()->isVoidTy()) return nullptr;
  llvm::PHINode* result = CreatePHI(true_value->getType(), 2);
  result->addIncoming(true_value, true_block);
  result->addIncoming(false_value, false_block);
  return result;
}

void Body::when(Value* condition, llvm::function_ref<void()> action) {
  llvm::BasicBlock* taken = new_block();
  llvm::BasicBlock* join = new_block();
  CreateCondBr(condition, taken, join);
  SetInsertPoint(taken);
  action();
  CreateBr(join);
  SetInsertPoint(join);
}

void Body::loop(Value* first, Value* end, Value* step, llvm::function_ref<void(Value*)> action) {
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* head = new_block();
  llvm::BasicBlock* turn = new_block();
  llvm::BasicBlock* after = new_block();
  CreateBr(head);
  SetInsertPoint(head);
  llvm::PHINode* index = CreatePHI(first->getType(), 2);
  index->addIncoming(first, before);
  CreateCondBr(CreateICmpULT(index, end), turn, after);
  SetInsertPoint(turn);
  action(index);
  index->addIncoming(CreateAdd(index, step, "", true, true), GetInsertBlock());
  CreateBr(head);
  SetInsertPoint(after);
}

}  // namespace heddle::compiler::library
