// Kernels that only call an entry point's function, with the arguments as the runtime passes them.
#include "compiler/base/primitives.h"
#include "compiler/frontend/interface.h"
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
using llvm::Function;
namespace {

// A longer array may be indexed at run time, which keeps its struct in memory. SYCL's ranges have up to three elements.
constexpr uint64_t kLongestSplitArray = 4;
// Each costs a little at every launch, and a GPU's argument block is small.
constexpr size_t kMostMembers = 48;
constexpr uint64_t kLargestSplitBlock = 1024;

struct Member {
  unsigned argument;
  uint64_t offset;
  Type* type;
};

/// Adds the pointers and the integers of 32 or 64 bits. False if the whole is better left as it is.
bool find_members(const llvm::DataLayout& layout, const Member& whole, llvm::SmallVectorImpl<Member>& members) {
  Type* type = whole.type;
  if (!type->isAggregateType()) {
    const bool is_address =
        type->isPointerTy() && llvm::is_contained({kGlobal, kGeneric}, type->getPointerAddressSpace());
    if (is_address || type->isIntegerTy(32) || type->isIntegerTy(64)) members.push_back(whole);
    return members.size() <= kMostMembers;
  }
  if (layout.getTypeAllocSize(type) == 0) return true;
  // Producers pad with arrays of bytes.
  if (type->isArrayTy() && part_count(type) > kLongestSplitArray)
    return part_type(type, 0)->isIntegerTy(8) && part_count(type) < 2 * sizeof(uint64_t);
  for (unsigned i = 0; i < part_count(type); i++) {
    Type* part = part_type(type, i);
    const uint64_t offset = type->isStructTy()
                                ? layout.getStructLayout(cast<llvm::StructType>(type))->getElementOffset(i)
                                : layout.getTypeAllocSize(part) * i;
    if (!find_members(layout, {whole.argument, whole.offset + offset, part}, members)) return false;
  }
  return true;
}

Type* value_type(const llvm::Argument& argument) {
  return argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
}

llvm::SmallVector<Member> members_of(const Function& function) {
  llvm::SmallVector<Member> members;
  uint64_t bytes = 0;
  for (const llvm::Argument& argument : function.args()) {
    Type* type = value_type(argument);
    bytes += function.getDataLayout().getTypeAllocSize(type);
    if (bytes > kLargestSplitBlock) return {};
    const size_t before = members.size();
    if (type->isAggregateType() && !find_members(function.getDataLayout(), {argument.getArgNo(), 0, type}, members))
      members.truncate(before);
  }
  return members;
}

Function* wrap(Translator& t, Function& function, llvm::ArrayRef<Member> members) {
  // A kernel takes a struct or an array as Clang passes it, by address.
  llvm::SmallVector<Type*> types;
  for (Type* type : function.getFunctionType()->params())
    types.push_back(type->isAggregateType() ? t.getPtrTy() : type);
  for (const Member& member : members) types.push_back(member.type->isPointerTy() ? t.getPtrTy(kGlobal) : member.type);
  Function* kernel =
      Function::Create(llvm::FunctionType::get(t.getVoidTy(), types, false), Function::ExternalLinkage, "", t.module());
  kernel->setAttributes(function.getAttributes());
  kernel->setCallingConv(llvm::CallingConv::SPIR_KERNEL);

  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(t.getContext(), "", kernel));
  llvm::SmallVector<Value*> arguments;
  for (llvm::Argument& parameter : function.args()) {
    llvm::Argument* argument = kernel->getArg(parameter.getArgNo());
    if (parameter.getType()->isAggregateType())
      argument->addAttr(llvm::Attribute::getWithByValType(t.getContext(), parameter.getType()));
    for (const auto& [index, member] : llvm::enumerate(members)) {
      if (member.argument != parameter.getArgNo()) continue;
      llvm::Argument* alone = kernel->getArg(function.arg_size() + index);
      mark_as_member(*alone, member.argument, member.offset);
      // A byval argument is the kernel's own copy, so this changes nothing but what the optimiser knows.
      builder.CreateAlignedStore(builder.CreateAddrSpaceCast(alone, member.type),
                                 builder.CreateConstInBoundsGEP1_64(t.getInt8Ty(), argument, member.offset),
                                 llvm::Align(1));
    }
    arguments.push_back(argument);
    if (parameter.getType()->isAggregateType()) arguments.back() = builder.CreateLoad(parameter.getType(), argument);
  }
  llvm::CallInst* call = builder.CreateCall(&function, arguments);
  call->setCallingConv(function.getCallingConv());
  call->setAttributes(function.getAttributes());
  builder.CreateRetVoid();
  return kernel;
}

}  // namespace

Function* wrap_as_kernel(Translator& t, Function& function) { return wrap(t, function, {}); }

Function* wrap_for_host(Translator& t, Function& function) { return wrap(t, function, members_of(function)); }

}  // namespace heddle::compiler::spirv
