#include "compiler/targets/cpu/reference.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/base/ensure.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/passes/parameters.h"
#include "compiler/passes/specialise.h"
#include "compiler/targets/cpu/reference_switches.h"
#include "protocol/reference_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

using protocol::ArgumentKind;
using protocol::Launch;
using protocol::WorkItem;

enum EntryArgument : uint8_t { kBlockArgument = 1, kItemArgument = 2, kLocalArgument = 4 };

SmallVector<Function*> definitions_in(Module& module) {
  return SmallVector<Function*>(
      make_pointer_range(make_filter_range(module, [](const Function& each) { return !each.isDeclaration(); })));
}

/// Reads the work-item's description, which every function has as its last parameter.
class ItemReader : public IRBuilder<> {
 public:
  explicit ItemReader(Instruction& before) : IRBuilder(&before), item_(std::prev(before.getFunction()->arg_end())) {}

  Value* load(Type* type, Value* base, size_t offset, Value* index = nullptr) {
    Value* address = CreatePtrAdd(base, getInt64(offset));
    return CreateAlignedLoad(type, index ? CreateGEP(type, address, index) : address, Align(1));
  }
  Value* own(size_t offset, Value* index = nullptr) { return load(getInt64Ty(), item_, offset, index); }
  Value* own_pointer(size_t offset) { return load(getPtrTy(), item_, offset); }
  Value* launch() { return own_pointer(offsetof(WorkItem, launch)); }
  Value* shared(size_t offset, Value* index = nullptr) { return load(getInt64Ty(), launch(), offset, index); }
  Value* shared_pointer(size_t offset) { return load(getPtrTy(), launch(), offset); }

 private:
  Value* item_;
};

Function& make_entry(const PreparedKernel& kernel) {
  IRBuilder<> builder(kernel.function->getContext());
  Type *pointer = builder.getPtrTy(), *word = builder.getInt64Ty();
  Function* entry =
      Function::Create(FunctionType::get(builder.getVoidTy(), {pointer, pointer, word, word, pointer, pointer}, false),
                       Function::ExternalLinkage, protocol::kEntryPoint, kernel.function->getParent());
  builder.SetInsertPoint(BasicBlock::Create(builder.getContext(), "", entry));
  SmallVector<Value*> arguments;
  for (const auto [parameter, info] : zip(kernel.function->args(), kernel.info.arguments)) {
    Value* address = builder.CreatePtrAdd(entry->getArg(kBlockArgument), builder.getInt64(info.offset));
    if (info.kind == ArgumentKind::Local)
      arguments.push_back(builder.CreatePtrAdd(entry->getArg(kLocalArgument), builder.CreateLoad(word, address)));
    else if (info.kind == ArgumentKind::Image || parameter.hasByValAttr())
      arguments.push_back(address);
    else
      arguments.push_back(builder.CreateAlignedLoad(parameter.getType(), address, Align(1)));
    if (parameter.hasByValAttr()) copy_struct(parameter);
  }
  builder.CreateCall(kernel.function, arguments);
  builder.CreateRetVoid();
  kernel.function->setLinkage(Function::InternalLinkage);
  return *entry;
}

uint64_t place_local_variables(Module& module) {
  uint64_t bytes = 0;
  for (GlobalVariable& variable : make_filter_range(module.globals(), is_local_variable)) {
    convertUsersOfConstantsToInstructions({&variable});
    bytes = alignTo(bytes, variable.getAlign().valueOrOne());
    DenseMap<Function*, Value*> addresses;
    for (Use& use : make_early_inc_range(variable.uses())) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      if (!user) continue;
      Value*& address = addresses[user->getFunction()];
      if (!address) {
        ItemReader reader(user->getFunction()->getEntryBlock().front());
        address = reader.CreatePtrAdd(reader.own_pointer(offsetof(WorkItem, local_variables)), reader.getInt64(bytes));
      }
      use.set(address);
    }
    bytes += module.getDataLayout().getTypeAllocSize(variable.getValueType());
  }
  return bytes;
}

/// The fill byte in every byte of a number or a vector of them.
Value* filled(ItemReader& reader, Type* type) {
  Value* bits = reader.CreateMul(reader.own(offsetof(WorkItem, fill)), reader.getInt64(UINT64_MAX / UINT8_MAX));
  Value* lane = reader.CreateBitCast(reader.CreateTrunc(bits, reader.getIntNTy(type->getScalarSizeInBits())),
                                     type->getScalarType());
  return type->isVectorTy() ? reader.CreateVectorSplat(cast<VectorType>(type)->getElementCount(), lane) : lane;
}

/// A vector of three is stored as one of four.
bool has_unset_padding(Value& value) {
  return value.getType()->isVectorTy() && cast<FixedVectorType>(value.getType())->getNumElements() == 4 &&
         isa_and_nonnull<UndefValue>(findScalarElement(&value, 3));
}

/// Two runs with different fills then differ if a result depends on memory that was never set.
void fill_unset_memory(Function& function) {
  const auto is_number = [](const Type* type) { return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy(); };
  for (Instruction* instruction : SmallVector<Instruction*>(make_pointer_range(instructions(function)))) {
    if (auto* variable = dyn_cast<AllocaInst>(instruction)) {
      ItemReader reader(*variable->getNextNode());
      Type* type = variable->getAllocatedType();
      if (!isAllocaPromotable(variable) || type->isAggregateType())
        reader.CreateMemSet(variable, filled(reader, reader.getInt8Ty()),
                            *variable->getAllocationSize(function.getDataLayout()), Align(1));
      else if (is_number(type) && type->getScalarSizeInBits() <= 64)
        reader.CreateStore(filled(reader, type), variable);
    } else if (auto* store = dyn_cast<StoreInst>(instruction); store && has_unset_padding(*store->getValueOperand())) {
      ItemReader reader(*store);
      Value* whole = store->getValueOperand();
      store->setOperand(0, reader.CreateInsertElement(whole, filled(reader, whole->getType()->getScalarType()), 3));
    }
  }
  for (Instruction& instruction : make_early_inc_range(instructions(function)))
    if (isa<LifetimeIntrinsic>(instruction)) instruction.eraseFromParent();
}

Value* address_space_of(ItemReader& reader, Value* pointer, uint64_t local_bytes) {
  Value* address = reader.CreatePtrToInt(pointer, reader.getInt64Ty());
  const auto within = [&](size_t member, Value* size) {
    Value* start = reader.CreatePtrToInt(reader.own_pointer(member), address->getType());
    return reader.CreateICmpULT(reader.CreateSub(address, start), size);
  };
  Value* is_local =
      reader.CreateOr(within(offsetof(WorkItem, local_variables), reader.getInt64(local_bytes)),
                      within(offsetof(WorkItem, local_arguments), reader.shared(offsetof(Launch, local_bytes))));
  Value* stack_bytes =
      reader.CreateSub(reader.own(offsetof(WorkItem, stack_end)), reader.own(offsetof(WorkItem, stack_begin)));
  return reader.CreateSelect(within(offsetof(WorkItem, stack_begin), stack_bytes), reader.getInt32(kPrivate),
                             reader.CreateSelect(is_local, reader.getInt32(kLocal), reader.getInt32(kGlobal)));
}

Value* lower(CallInst& call, uint32_t sub_group_size, uint64_t local_bytes) {
  ItemReader reader(call);
  Value* first = call.arg_empty() ? nullptr : call.getArgOperand(0);
  switch (*called_primitive(call)) {
  case Primitive::GlobalId: return reader.own(offsetof(WorkItem, global_id), first);
  case Primitive::LocalId: return reader.own(offsetof(WorkItem, local_id), first);
  case Primitive::GroupId: return reader.own(offsetof(WorkItem, group_id), first);
  case Primitive::LocalSize: return reader.own(offsetof(WorkItem, local_size), first);
  case Primitive::GlobalSize: return reader.shared(offsetof(Launch, global_size), first);
  case Primitive::EnqueuedLocalSize: return reader.shared(offsetof(Launch, local_size), first);
  case Primitive::NumGroups: return reader.shared(offsetof(Launch, group_count), first);
  case Primitive::GlobalOffset: return reader.shared(offsetof(Launch, global_offset), first);
  case Primitive::WorkDim: return reader.CreateTrunc(reader.shared(offsetof(Launch, dimensions)), call.getType());
  case Primitive::SubGroupMaxSize: return reader.getInt32(sub_group_size);
  case Primitive::SubGroupLane:
    return reader.CreateTrunc(reader.own(offsetof(WorkItem, sub_group_lane)), call.getType());
  case Primitive::ImageFormat: return reader.load(call.getType(), first, offsetof(protocol::ImageDescriptor, format));
  case Primitive::AddressSpaceOf: return address_space_of(reader, first, local_bytes);
  case Primitive::PrintfBuffer: return reader.shared_pointer(offsetof(Launch, printf_buffer));
  case Primitive::Globals: return reader.shared_pointer(offsetof(Launch, globals));
  case Primitive::HostCall:
    return reader.CreateCall(
        FunctionType::get(call.getType(), {reader.getPtrTy(), reader.getInt32Ty(), reader.getPtrTy()}, false),
        reader.shared_pointer(offsetof(Launch, host_call)), {reader.launch(), first, call.getArgOperand(1)});
  default: return nullptr;
  }
}

void lower_primitives(Function& function, uint32_t sub_group_size, uint64_t local_bytes) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!called_primitive(instruction)) continue;
    Value* value = lower(cast<CallInst>(instruction), sub_group_size, local_bytes);
    ensure(value != nullptr, "the reference has every primitive that the kernel calls");
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
  }
  // What the library's compiler inferred was about the functions as they were.
  function.removeFnAttr(Attribute::Memory);
}

}  // namespace

Function& make_reference(const PreparedKernel& kernel, Pipeline& pipeline, protocol::KernelCode& code) {
  Module& module = *kernel.function->getParent();
  Function* entry = nullptr;
  pipeline.run("reference", [&] {
    keep_only_reachable(kernel.function);
    SmallVector<Function*> functions = definitions_in(module);
    for (Function* function : functions) {
      removeUnreachableBlocks(*function);
      restate_merged_groups(*function, kernel.launch);
      if (kernel.info.uses_sub_groups) switch_after_polling(*function);
    }
    switch_at_synchronisation(*kernel.function);

    functions = definitions_in(module);
    entry = &make_entry(kernel);
    append_parameters(functions, PointerType::get(module.getContext(), 0), [&](IRBuilderBase& builder) {
      return SmallVector<Value*>{builder.CreateIntToPtr(entry->getArg(kItemArgument), builder.getPtrTy())};
    });
    code.fixed_bytes = place_local_variables(module);
    for (Function* function : functions) {
      fill_unset_memory(*function);
      lower_primitives(*function, kernel.sub_group_size, code.fixed_bytes);
      pipeline.optimiser.run(*function, "mem2reg");
    }
  });
  code.reference_lanes = kernel.sub_group_size;
  return *entry;
}

}  // namespace heddle::compiler
