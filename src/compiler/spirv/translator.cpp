#include "compiler/spirv/translator.h"

#include "compiler/base/primitives.h"

namespace heddle::compiler::spirv {
using llvm::Twine;
namespace {

struct BuiltinVariable {
  spv::BuiltIn which;
  const char* function;
  bool per_dimension = false;
};

constexpr BuiltinVariable kBuiltinVariables[] = {
    {spv::BuiltInGlobalInvocationId, "get_global_id", true},
    {spv::BuiltInLocalInvocationId, "get_local_id", true},
    {spv::BuiltInWorkgroupId, "get_group_id", true},
    {spv::BuiltInGlobalSize, "get_global_size", true},
    {spv::BuiltInWorkgroupSize, "get_local_size", true},
    {spv::BuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", true},
    {spv::BuiltInNumWorkgroups, "get_num_groups", true},
    {spv::BuiltInGlobalOffset, "get_global_offset", true},
    {spv::BuiltInWorkDim, "get_work_dim"},
    {spv::BuiltInGlobalLinearId, "get_global_linear_id"},
    {spv::BuiltInLocalInvocationIndex, "get_local_linear_id"},
    {spv::BuiltInSubgroupSize, "get_sub_group_size"},
    {spv::BuiltInSubgroupMaxSize, "get_max_sub_group_size"},
    {spv::BuiltInNumSubgroups, "get_num_sub_groups"},
    {spv::BuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups"},
    {spv::BuiltInSubgroupId, "get_sub_group_id"},
    {spv::BuiltInSubgroupLocalInvocationId, "get_sub_group_local_id"},
    {spv::BuiltInSubgroupEqMask, "get_sub_group_eq_mask"},
    {spv::BuiltInSubgroupGeMask, "get_sub_group_ge_mask"},
    {spv::BuiltInSubgroupGtMask, "get_sub_group_gt_mask"},
    {spv::BuiltInSubgroupLeMask, "get_sub_group_le_mask"},
    {spv::BuiltInSubgroupLtMask, "get_sub_group_lt_mask"},
};

/// 0 for 8 bits, up to 3 for 64.
unsigned width_index(const Type* type) { return llvm::Log2_32(std::clamp(type->getScalarSizeInBits(), 8U, 64U) / 8); }

std::string mangle_number(const Type* type, Sign sign) {
  const std::string prefix = type->isVectorTy() ? "Dv" + lane_suffix(type) + "_" : "";
  if (type->isFPOrFPVectorTy()) return prefix + std::array{"", "Dh", "f", "d"}[width_index(type)];
  return prefix + (sign == Sign::Signed ? "csil" : "htjm")[width_index(type)];
}

std::string mangle_name(const std::string& name) { return std::to_string(name.size()) + name; }

}  // namespace

std::string type_name(const Type* type, Sign sign) {
  if (type->isFPOrFPVectorTy()) return std::array{"", "half", "float", "double"}[width_index(type)] + lane_suffix(type);
  return (sign == Sign::Signed ? "" : "u") +
         (std::array{"char", "short", "int", "long"}[width_index(type)] + lane_suffix(type));
}

std::string image_name(const Instruction& image) {
  if (image[1] == spv::DimBuffer) return "image1d_buffer";
  return "image" + std::to_string(image[1] + 1) + "d" + (image[3] ? "_array" : "") + (image[2] == 1 ? "_depth" : "");
}

const char* rounding_suffix(uint32_t mode) { return std::array{"_rte", "_rtz", "_rtp", "_rtn"}[mode % 4]; }

Translator::Translator(const Binary& binary, llvm::Module& module)
    : IRBuilder(module.getContext(), llvm::TargetFolder(module.getDataLayout())),
      binary_(binary),
      module_(module),
      types_(binary.id_bound()),
      values_(binary.id_bound()) {}

Value* Translator::reject(const Twine& reason, Type* type) {
  if (problem_.empty()) problem_ = reason.str();
  return llvm::PoisonValue::get(type && !type->isVoidTy() ? type : getInt32Ty());
}

Type* Translator::type(Id id) {
  return id < types_.size() && types_[id] ? types_[id] : reject("%" + Twine(id) + " is not a type")->getType();
}

Value* Translator::value(Id id) {
  const Instruction& definition = binary_.definition(id);
  if (definition.opcode == spv::OpVariable && function_)
    if (const auto which = binary_.decoration(id, spv::DecorationBuiltIn))
      return builtin_variable(id, static_cast<spv::BuiltIn>(which->front()));
  if (definition.result != 0 && values_[id]) return values_[id];
  return reject("%" + Twine(id) + " has no value here", definition.type ? type(definition.type) : nullptr);
}

llvm::Constant* Translator::constant(Id id) {
  Value* result = value(id);
  if (!isa<llvm::Constant>(result)) result = reject("%" + Twine(id) + " is not a constant", result->getType());
  return cast<llvm::Constant>(result);
}

uint64_t Translator::number(Id id) {
  if (const auto* integer = dyn_cast<llvm::ConstantInt>(value(id))) return integer->getZExtValue();
  reject("%" + Twine(id) + " is not an integer constant");
  return 0;
}

llvm::BasicBlock* Translator::block(Id label) {
  if (auto* found = dyn_cast<llvm::BasicBlock>(value(label))) return found;
  reject("%" + Twine(label) + " is not a label");
  return GetInsertBlock();
}

void Translator::enter(llvm::Function& function) {
  function_ = &function;
  builtin_variables_.clear();
}

llvm::AllocaInst* Translator::temporary(Type* type) {
  const InsertPointGuard guard(*this);
  SetInsertPoint(&function_->getEntryBlock(), function_->getEntryBlock().begin());
  return CreateAlloca(type);
}

/// A program may point into a built-in variable, so each function gets a copy in memory. The optimiser removes it.
Value* Translator::builtin_variable(Id id, spv::BuiltIn which) {
  if (Value* copy = builtin_variables_.lookup(id)) return copy;
  Type* pointer = type(binary_.definition(id).type);
  Type* content = pointee(id);
  const auto* entry = std::ranges::find(kBuiltinVariables, which, &BuiltinVariable::which);
  if (entry == std::end(kBuiltinVariables) || !content->isIntOrIntVectorTy())
    return reject("built-in variable " + Twine(uint32_t{which}) + " is not supported", pointer);
  llvm::AllocaInst* copy = temporary(content);
  const InsertPointGuard guard(*this);
  SetInsertPoint(copy->getParent(), copy->getParent()->getFirstNonPHIOrDbgOrAlloca());
  const auto along = [&](unsigned dimension) {
    Value* size = builtin(entry->function, getInt64Ty(), {operand(getInt32(dimension), Sign::Unsigned)});
    return CreateZExtOrTrunc(size, content->getScalarType());
  };
  Type* natural = content->getWithNewBitWidth(llvm::StringRef(entry->function).contains("linear") ? 64 : 32);
  CreateStore(
      entry->per_dimension ? by_lane(content, along) : CreateZExtOrTrunc(builtin(entry->function, natural), content),
      copy);
  return builtin_variables_[id] = CreateAddrSpaceCast(copy, pointer);
}

std::string Translator::mangle_type(Id id, Sign sign) {
  const Instruction& in = binary_.definition(id);
  switch (in.opcode) {
  case spv::OpTypeImage: return mangle_name("ocl_" + image_name(in) + std::array{"_ro", "_wo", "_rw"}[in[7] % 3]);
  case spv::OpTypeSampler: return mangle_name("ocl_sampler");
  case spv::OpTypeEvent: return mangle_name("ocl_event");
  case spv::OpTypeDeviceEvent: return mangle_name("ocl_clkevent");
  case spv::OpTypeReserveId: return mangle_name("ocl_reserveid");
  case spv::OpTypePointer: {
    const unsigned space = type(id)->getPointerAddressSpace();
    const bool to_pointer = binary_.definition(in[1]).opcode == spv::OpTypePointer;
    return (space == kPrivate ? "P" : "PU3AS" + std::to_string(space)) + (to_pointer ? "v" : mangle_type(in[1], sign));
  }
  default: return type(id)->getScalarSizeInBits() == 0 ? "v" : mangle_number(type(id), sign);
  }
}

Operand Translator::operand(Value* value, Sign sign) {
  return {value, value->getType()->isIntegerTy(1) ? "i" : mangle_number(value->getType(), sign)};
}

Operand Translator::operand(Id id, Sign sign) {
  Value* found = value(id);
  return found->getType()->isIntegerTy(1) ? operand(found)
                                          : Operand{found, mangle_type(binary_.definition(id).type, sign)};
}

Value* Translator::builtin(const Twine& name, Type* result, llvm::ArrayRef<Operand> arguments) {
  std::string symbol = "_Z" + mangle_name(name.str()) + (arguments.empty() ? "v" : "");
  llvm::SmallVector<Value*> values;
  for (const auto& [value, mangled] : arguments) {
    symbol += mangled;
    values.push_back(value->getType()->isIntegerTy(1) ? CreateZExt(value, getInt32Ty()) : value);
  }
  return result->isIntegerTy(1) ? CreateIsNotNull(call(symbol, getInt32Ty(), values)) : call(symbol, result, values);
}

Value* Translator::call(llvm::StringRef symbol, Type* result, llvm::ArrayRef<Value*> arguments) {
  if (!function_) return reject("a constant needs " + symbol + ", which cannot be evaluated", result);
  llvm::SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  const bool variadic = symbol == "printf";
  auto* signature =
      llvm::FunctionType::get(result, llvm::ArrayRef(types).take_front(variadic ? 1 : types.size()), variadic);
  auto* callee = dyn_cast<llvm::Function>(module_.getOrInsertFunction(symbol, signature).getCallee());
  if (!callee || (callee->getFunctionType() != signature && !variadic))
    return reject(symbol + " is used with two different types", result);
  callee->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  callee->setConvergent();
  callee->setDoesNotThrow();
  llvm::CallInst* instruction = CreateCall(signature, callee, arguments);
  instruction->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return instruction;
}

Value* Translator::by_lane(Type* type, llvm::function_ref<Value*(unsigned)> make) {
  if (!type->isVectorTy()) return make(0);
  Value* result = llvm::PoisonValue::get(type);
  for (unsigned i = 0; i < lanes_of(type); i++) result = CreateInsertElement(result, make(i), i);
  return result;
}

Value* Translator::lane(Value* value, unsigned index) {
  return value->getType()->isVectorTy() ? CreateExtractElement(value, index) : value;
}

}  // namespace heddle::compiler::spirv
