#include "compiler/vectorize/item/item_function.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/passes/legalise.h"
#include "compiler/passes/memory_objects.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::ArgumentKind;
using protocol::Launch;
namespace {

Function* declare(const PreparedKernel& kernel) {
  LLVMContext& context = kernel.function->getContext();
  SmallVector<Type*> types(kParameterCount, PointerType::get(context, 0));
  for (unsigned i = 0; i < kLaunch; ++i) {
    const bool is_global_id = i >= kGlobalId && i < kItem;
    const bool wide = (is_global_id && !kernel.launch.small_ids) || (i >= kLanes && i < kLocalSize) || i == kCapacity;
    types[i] = Type::getIntNTy(context, wide ? 64 : 32);
  }
  Function* function = Function::Create(FunctionType::get(Type::getVoidTy(context), types, false),
                                        Function::InternalLinkage, "heddle.item", kernel.function->getParent());
  function->addFnAttr(Attribute::NullPointerIsValid);
  function->setDoesNotThrow();
  function->addDereferenceableParamAttr(kLaunch, sizeof(Launch));
  function->addDereferenceableParamAttr(kArguments, kernel.info.argument_bytes);
  for (unsigned i = 0; i < kParameterCount; ++i) function->addParamAttr(i, Attribute::NoUndef);
  for (const unsigned i : {kItem, kLane}) bound_parameter(*function, i, 1 << 24);
  return function;
}

class Binder {
 public:
  Binder(const PreparedKernel& kernel, bool transposed, Function& function, Frame& frame)
      : kernel_(kernel), transposed_(transposed), function_(function), frame_(frame), entry_(function.getContext()) {}

  void run() {
    BasicBlock* body = &function_.getEntryBlock();
    entry_.SetInsertPoint(BasicBlock::Create(function_.getContext(), "", &function_, body));
    entry_.SetInsertPoint(entry_.CreateBr(body));
    for (auto [argument, info] : zip(kernel_.function->args(), kernel_.info.arguments))
      if (!argument.use_empty() || argument.isUsedByMetadata()) argument.replaceAllUsesWith(bind(argument, info));
    place_local_variables();
    for (Instruction& instruction : make_early_inc_range(instructions(function_)))
      if (const auto primitive = called_primitive(instruction))
        if (Value* value = lower(cast<CallInst>(instruction), *primitive)) {
          instruction.replaceAllUsesWith(value);
          instruction.eraseFromParent();
        }
    MergeBlockIntoPredecessor(body);
  }

 private:
  Value* parameter(unsigned index) { return function_.getArg(index); }

  LoadInst* load(Type* type, Parameter base, uint64_t offset) {
    Value* address = entry_.CreateInBoundsPtrAdd(parameter(base), entry_.getInt64(offset));
    LoadInst* value = entry_.CreateAlignedLoad(type, address, Align(1));
    value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(type->getContext(), {}));
    set_object(*value, MemoryObject{kGlobal, MemoryObject::kReadOnly});
    return value;
  }

  Value* bind(Argument& argument, const protocol::ArgumentInfo& info) {
    if (info.kind == ArgumentKind::Local)
      return entry_.CreatePtrAdd(parameter(kLocalArguments), load(entry_.getInt64Ty(), kArguments, info.offset));
    const bool in_place = info.kind == ArgumentKind::Image || info.kind == ArgumentKind::Value;
    if (in_place && argument.getType()->isPointerTy())
      return entry_.CreateInBoundsPtrAdd(parameter(kArguments), entry_.getInt64(info.offset));
    return load(argument.getType(), kArguments, info.offset);
  }

  void place_local_variables() {
    Module& module = *function_.getParent();
    for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
      if (!is_local_variable(variable)) continue;
      convertUsersOfConstantsToInstructions({&variable});
      const uint64_t size = module.getDataLayout().getTypeAllocSize(variable.getValueType());
      const uint64_t offset = alignTo(frame_.local_bytes, std::max(variable.getAlign().valueOrOne(), Align(64)));
      frame_.local_bytes = offset + size;
      Value* address = entry_.CreatePtrAdd(parameter(kLocalVariables), entry_.getInt64(offset));
      const auto is_here = [&](const User* user) {
        return isa<Instruction>(user) && cast<Instruction>(user)->getFunction() == &function_;
      };
      variable.replaceUsesWithIf(address, [&](const Use& use) { return is_here(use.getUser()); });
      if (any_of(variable.users(), IsaPred<Instruction>)) continue;  // A copy of the kernel, for another plan.
      variable.replaceAllUsesWith(PoisonValue::get(variable.getType()));
      variable.eraseFromParent();
    }
  }

  /// Passes on the bounds that specialisation found.
  Value* ranged(const CallInst& call, Value* value) {
    if (const auto range = call.getRange()) {
      if (auto* argument = dyn_cast<Argument>(value))
        argument->addAttr(Attribute::get(call.getContext(), Attribute::Range,
                                         range->zextOrTrunc(value->getType()->getIntegerBitWidth())));
      else
        cast<LoadInst>(value)->setMetadata(
            LLVMContext::MD_range, MDBuilder(call.getContext()).createRange(range->getLower(), range->getUpper()));
    }
    return entry_.CreateZExt(value, call.getType());
  }

  Value* work_item_value(const CallInst& call, Primitive primitive, unsigned d) {
    const auto field = [&](size_t offset) { return load(entry_.getInt64Ty(), kLaunch, offset + d * sizeof(uint64_t)); };
    const unsigned own = exchanged(d, transposed_);
    switch (primitive) {
    case Primitive::GlobalId: return ranged(call, parameter(kGlobalId + own));
    case Primitive::LocalId: return ranged(call, parameter(kLocalId + own));
    case Primitive::GroupId: return ranged(call, parameter(kGroupId + own));
    case Primitive::LocalSize: return ranged(call, parameter(kLocalSize + own));
    case Primitive::GlobalSize: return ranged(call, field(offsetof(Launch, global_size)));
    case Primitive::EnqueuedLocalSize: return ranged(call, field(offsetof(Launch, local_size)));
    case Primitive::NumGroups: return ranged(call, field(offsetof(Launch, group_count)));
    default: return ranged(call, field(offsetof(Launch, global_offset)));
    }
  }

  Value* address_space_of(IRBuilderBase& builder, Value* pointer) {
    const auto within = [&](Value* begin, Value* end) {
      return builder.CreateAnd(builder.CreateICmpUGE(pointer, begin), builder.CreateICmpULT(pointer, end));
    };
    Value* arguments_end = entry_.CreatePtrAdd(parameter(kLocalArguments),
                                               load(entry_.getInt64Ty(), kLaunch, offsetof(Launch, local_bytes)));
    Value* is_local = builder.CreateOr(within(parameter(kLocalVariables), parameter(kLaneMemory)),
                                       within(parameter(kLocalArguments), arguments_end));
    Value* other = builder.CreateSelect(is_local, builder.getInt32(kLocal), builder.getInt32(kGlobal));
    return builder.CreateSelect(within(parameter(kLaneMemory), parameter(kScratchEnd)), builder.getInt32(kPrivate),
                                other);
  }

  Value* lower(CallInst& call, Primitive primitive) {
    IRBuilder<> builder(&call);
    Type* pointer = builder.getPtrTy();
    if (is_per_dimension(primitive)) {
      Value* dimension = call.getArgOperand(0);
      if (auto* known = dyn_cast<ConstantInt>(dimension))
        return work_item_value(call, primitive, known->getLimitedValue(2));
      Value* value = work_item_value(call, primitive, 0);
      for (unsigned d = 1; d < 3; ++d)
        value = builder.CreateSelect(builder.CreateICmpEQ(dimension, builder.getInt32(d)),
                                     work_item_value(call, primitive, d), value);
      return value;
    }
    switch (primitive) {
    case Primitive::WorkDim:
      return builder.CreateTrunc(load(builder.getInt64Ty(), kLaunch, offsetof(Launch, dimensions)), call.getType());
    case Primitive::SubGroupLane: return builder.CreateAnd(parameter(kItem), kernel_.sub_group_size - 1);
    case Primitive::AddressSpaceOf: return address_space_of(builder, call.getArgOperand(0));
    case Primitive::PrintfBuffer: return load(pointer, kLaunch, offsetof(Launch, printf_buffer));
    case Primitive::Globals: return load(pointer, kLaunch, offsetof(Launch, globals));
    case Primitive::CheckState: return load(pointer, kLaunch, offsetof(Launch, check_state));
    case Primitive::HostCall:
      return builder.CreateCall(FunctionType::get(call.getType(), {pointer, builder.getInt32Ty(), pointer}, false),
                                load(pointer, kLaunch, offsetof(Launch, host_call)),
                                {parameter(kLaunch), call.getArgOperand(0), call.getArgOperand(1)});
    default: return nullptr;
    }
  }

  const PreparedKernel& kernel_;
  bool transposed_;
  Function& function_;
  Frame& frame_;
  IRBuilder<> entry_;
};

}  // namespace

Function* make_item_function(const PreparedKernel& kernel, bool transposed, Frame& frame) {
  Function* function = declare(kernel);
  function->splice(function->begin(), kernel.function);
  Binder(kernel, transposed, *function, frame).run();
  kernel.function->eraseFromParent();
  return function;
}

void bound_parameter(Function& item_function, unsigned parameter, uint64_t limit) {
  Argument* argument = item_function.getArg(parameter);
  const unsigned bits = argument->getType()->getIntegerBitWidth();
  argument->addAttr(
      Attribute::get(argument->getContext(), Attribute::Range, ConstantRange(APInt(bits, 0), APInt(bits, limit))));
}

std::optional<unsigned> base_parameter(const Value& pointer) {
  const auto* argument = dyn_cast<Argument>(getUnderlyingObject(&pointer, 0));
  return argument ? std::optional(argument->getArgNo()) : std::nullopt;
}

bool can_compute_anywhere(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    const auto* base = dyn_cast<Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets());
    if (base && is_contained({kLaunch, kArguments, kSaved}, base->getArgNo())) return true;
    return load->hasMetadata(LLVMContext::MD_invariant_load) && load->getParent()->isEntryBlock();
  }
  if (isa<PHINode, AllocaInst>(instruction)) return false;
  return instruction.isIntDivRem() ||
         (!instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction));
}

Value* clone_anywhere(IRBuilderBase& builder, const Instruction& instruction, ArrayRef<Value*> operands) {
  Instruction* copy = instruction.clone();
  for (const auto& [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
  copy->dropPoisonGeneratingAnnotations();
  builder.Insert(copy);
  guard_division(*copy);
  return copy;
}

}  // namespace heddle::compiler
