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

uint64_t part_count(const Type* type) {
  return type->isStructTy()  ? type->getStructNumElements()
         : type->isArrayTy() ? type->getArrayNumElements()
                             : lanes_of(type);
}

Type* part_type(Type* type, uint64_t index) {
  if (index >= part_count(type)) return nullptr;
  return type->isStructTy()  ? type->getStructElementType(index)
         : type->isArrayTy() ? type->getArrayElementType()
                             : type->getScalarType();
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

Value* Translator::invalid(const Twine& reason, Type* type) {
  is_invalid_ |= problem_.empty();
  return reject(reason, type);
}

Type* Translator::type(Id id) {
  return id < types_.size() && types_[id] ? types_[id] : invalid("%" + Twine(id) + " is not a type")->getType();
}

void Translator::define(Id id, Value* value) {
  values_[id] = value;
  llvm::Instruction* stand_in = awaited_.lookup(id);
  if (!stand_in || stand_in == value || !problem_.empty()) return;
  stand_in->setOperand(0, value);
  arrived_.push_back(stand_in);
  awaited_.erase(id);
}

Value* Translator::value(Id id) {
  const Instruction& definition = binary_.definition(id);
  if (definition.result != 0 && values_[id]) return values_[id];
  if (definition.type == 0) return invalid("%" + Twine(id) + " is not a value");
  if (Value* known = prologue_values_.lookup(id)) return known;
  if (Value* stand_in = awaited_.lookup(id)) return stand_in;
  return in_prologue(definition);
}

Value* Translator::in_prologue(const Instruction& definition) {
  const Id id = definition.result;
  const InsertPointGuard guard(*this);
  SetInsertPoint(prologue_->getTerminator());
  Value* made = nullptr;
  if (const auto which = binary_.decoration(id, spv::DecorationBuiltIn); which && definition.opcode == spv::OpVariable)
    made = builtin_variable(id, (*which)[0]);
  else if (deferred_.contains(id))
    made = translate_constant(*this, definition, {});
  if (made) return prologue_values_[id] = made;
  // Some producers put a block before one that dominates it.
  Type* wanted = type(definition.type);
  if (!wanted->isSized()) return invalid("%" + Twine(id) + " is not a value");
  return awaited_[id] = Insert(new llvm::FreezeInst(llvm::PoisonValue::get(wanted)));
}

llvm::Constant* Translator::constant(Id id) {
  Value* result = value(id);
  if (!isa<llvm::Constant>(result))
    result = reject("%" + Twine(id) + " is needed as a constant, and cannot be evaluated", result->getType());
  return cast<llvm::Constant>(result);
}

uint64_t Translator::number(Id id) {
  if (const auto* integer = dyn_cast<llvm::ConstantInt>(value(id))) return integer->getLimitedValue();
  reject("%" + Twine(id) + " is not an integer constant");
  return 0;
}

uint64_t Translator::decoration_value(Id id, spv::Decoration literal, spv::Decoration by_id) {
  if (const auto stated = binary_.decoration(id, by_id)) return number((*stated)[0]);
  return binary_.decoration(id, literal).value_or(Instruction())[0];
}

llvm::BasicBlock* Translator::block(Id label) {
  auto* found = dyn_cast<llvm::BasicBlock>(value(label));
  if (found && found->getParent() == prologue_->getParent()) return found;
  invalid("%" + Twine(label) + " is not a label of this function");
  return GetInsertBlock();
}

void Translator::enter(llvm::Function& function, llvm::BasicBlock& first) {
  prologue_ = llvm::BasicBlock::Create(getContext(), "", &function, &first);
  SetInsertPoint(prologue_);
  CreateBr(&first);
  SetInsertPoint(&first);
}

void Translator::leave() {
  if (!awaited_.empty()) invalid("%" + Twine(awaited_.begin()->first) + " is used where it has no value");
  awaited_.clear();
  // Not before now: a copy of a value is the value itself, so a stand-in may have other ids.
  for (llvm::Instruction* stand_in : std::exchange(arrived_, {})) {
    if (stand_in->getOperand(0) != stand_in) stand_in->replaceAllUsesWith(stand_in->getOperand(0));
    stand_in->setOperand(0, llvm::PoisonValue::get(stand_in->getType()));
  }
  prologue_values_.clear();
  prologue_ = nullptr;
  ClearInsertionPoint();
}

llvm::AllocaInst* Translator::temporary(Type* type) {
  const InsertPointGuard guard(*this);
  SetInsertPoint(prologue_, prologue_->begin());
  return CreateAlloca(type);
}

/// A program may point into a built-in variable, so each function gets a copy in memory. The optimiser removes it.
Value* Translator::builtin_variable(Id id, uint32_t which) {
  Type* pointer = type(binary_.definition(id).type);
  Type* content = pointee(id);
  const auto* entry = llvm::find_if(kBuiltinVariables, [&](const auto& each) { return each.which == which; });
  if (entry == std::end(kBuiltinVariables) || !content->isIntOrIntVectorTy() || !pointer->isPointerTy())
    return reject(name_of("BuiltIn", which) + " is not supported", pointer);
  llvm::AllocaInst* copy = temporary(content);
  const auto along = [&](unsigned dimension) {
    Value* size = builtin(entry->function, size_type(), {operand(getInt32(dimension), Sign::Unsigned)});
    return CreateZExtOrTrunc(size, content->getScalarType());
  };
  Type* natural =
      content->getWithNewBitWidth(llvm::StringRef(entry->function).contains("linear") ? binary_.address_bits() : 32);
  CreateStore(
      entry->per_dimension ? by_lane(content, along) : CreateZExtOrTrunc(builtin(entry->function, natural), content),
      copy);
  return CreateAddrSpaceCast(copy, pointer);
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
    const unsigned space = type(id)->isPointerTy() ? type(id)->getPointerAddressSpace() : kPrivate;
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
    const Type* type = value->getType();
    const bool is_odd = type->isIntOrIntVectorTy() && !type->isIntegerTy(1) &&
                        !llvm::is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits());
    if (is_odd) return reject(name + " is not supported on " + Twine(type->getScalarSizeInBits()) + " bits", result);
    symbol += mangled;
    values.push_back(value->getType()->isIntegerTy(1) ? CreateZExt(value, getInt32Ty()) : value);
  }
  return result->isIntegerTy(1) ? CreateIsNotNull(call(symbol, getInt32Ty(), values)) : call(symbol, result, values);
}

Value* Translator::call(llvm::StringRef symbol, Type* result, llvm::ArrayRef<Value*> arguments) {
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
