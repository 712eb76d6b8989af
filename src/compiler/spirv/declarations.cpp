// Types, constants, module-scope variables and the signatures of functions.
#include <llvm/ADT/SmallVectorExtras.h>

#include <cstring>

#include "compiler/base/primitives.h"
#include "compiler/frontend/interface.h"
#include "compiler/spirv/translator.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler::spirv {
using llvm::Constant;
using llvm::GlobalValue;
using llvm::Twine;
namespace {

constexpr uint64_t kMaxTypeBytes = uint64_t{1} << 40;
constexpr uint64_t kMaxAlignment = 1 << 16;
constexpr uint32_t kMaxIntegerBits = 128;  // Back ends have nothing wider built in.
constexpr uint32_t kMaxLanes = 1024;

unsigned address_space(Translator& t, uint32_t storage) {
  switch (storage) {
  case spv::StorageClassFunction:
  case spv::StorageClassInput: return kPrivate;
  case spv::StorageClassDeviceOnlyINTEL:
  case spv::StorageClassHostOnlyINTEL:
  case spv::StorageClassCrossWorkgroup: return kGlobal;
  case spv::StorageClassUniformConstant: return kConstant;
  case spv::StorageClassWorkgroup: return kLocal;
  case spv::StorageClassGeneric: return kGeneric;
  default: t.reject(name_of("StorageClass", storage) + " is not supported"); return kPrivate;
  }
}

/// A type that can be a member or an element.
Type* sized(Translator& t, Id id) {
  Type* type = t.type(id);
  return type->isSized() ? type : t.invalid("type %" + Twine(id) + " has no size")->getType();
}

Type* array_type(Translator& t, const Instruction& in) {
  Type* element = sized(t, in[0]);
  const uint64_t count = t.number(in[1]), bytes = t.module().getDataLayout().getTypeAllocSize(element);
  if (count > kMaxTypeBytes / std::max<uint64_t>(bytes, 1)) return t.reject("an array is too large")->getType();
  return llvm::ArrayType::get(element, count);
}

Type* number_type(Translator& t, const Instruction& in) {
  const uint32_t bits = in[0];
  if (in.opcode == spv::OpTypeInt && bits >= 1 && bits <= kMaxIntegerBits) return t.getIntNTy(bits);
  if (in.opcode == spv::OpTypeFloat && in.operands.size() > 1)
    return t.reject("OpTypeFloat is supported only with IEEE 754's encoding")->getType();
  if (in.opcode == spv::OpTypeFloat && (bits == 16 || bits == 32 || bits == 64))
    return bits == 16 ? t.getHalfTy() : bits == 32 ? t.getFloatTy() : t.getDoubleTy();
  return t.reject(name_of("Op", in.opcode) + " of " + Twine(bits) + " bits is not supported")->getType();
}

/// A vector of one component becomes a scalar.
Type* vector_type(Translator& t, const Instruction& in) {
  Type* element = t.type(in[0]);
  if (in[1] > kMaxLanes) return t.reject("OpTypeVector of " + Twine(in[1]) + " components is not supported")->getType();
  if (element->isPointerTy()) return t.reject("OpTypeVector of pointers is not supported")->getType();
  if ((!element->isIntegerTy() && !element->isFloatingPointTy()) || in[1] == 0)
    return t.invalid("a vector has the wrong type or number of components")->getType();
  return in[1] == 1 ? element : llvm::FixedVectorType::get(element, in[1]);
}

Value* scalar(Translator& t, const Instruction& in, Words literal, const std::vector<protocol::SpecConstant>& chosen) {
  Type* type = t.type(in.type);
  if ((!type->isIntegerTy() && !type->isFloatingPointTy()) || literal.empty())
    return t.invalid("constant %" + Twine(in.result) + " is not a number", type);
  std::string_view bytes(reinterpret_cast<const char*>(literal.data()), 4 * literal.size());
  if (const auto id = t.binary().decoration(in.result, spv::DecorationSpecId))
    for (const protocol::SpecConstant& constant : chosen)
      if (constant.id == (*id)[0]) bytes = constant.value;
  uint64_t words[kMaxIntegerBits / 64] = {};
  std::memcpy(words, bytes.data(), std::min(bytes.size(), sizeof words));
  if (type->isIntegerTy(1)) return t.getInt1(words[0] != 0);
  const llvm::APInt value = llvm::APInt(kMaxIntegerBits, words).trunc(type->getScalarSizeInBits());
  if (type->isIntegerTy()) return llvm::ConstantInt::get(type, value);
  return llvm::ConstantFP::get(type, llvm::APFloat(type->getFltSemantics(), value));
}

Value* evaluate(Translator& t, const Instruction& in) {
  if (!is_operation(in.opcode) || in.opcode == spv::OpVariable) return reject_opcode(t, in);
  Value* result = check_operands(t, in) ? translate_operation(t, in) : nullptr;
  if (result && result->getType() == t.type(in.type)) return result;
  return t.invalid("constant %" + Twine(in.result) + " has the wrong type", t.type(in.type));
}

Value* composite(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  llvm::SmallVector<Constant*> parts;
  for (const auto [index, id] : llvm::enumerate(in.operands))
    if (auto* part = dyn_cast<Constant>(t.value(id)); part && part->getType() == part_type(type, index))
      parts.push_back(part);
  if (parts.size() != in.operands.size() || parts.size() != part_count(type) || !type->isAggregateType())
    return evaluate(t, {spv::OpCompositeConstruct, in.type, in.result, in.operands});
  if (auto* structure = dyn_cast<llvm::StructType>(type)) return llvm::ConstantStruct::get(structure, parts);
  return llvm::ConstantArray::get(cast<llvm::ArrayType>(type), parts);
}

/// SPV_INTEL_global_variable_host_access: the name by which the host asks for a variable.
void name_for_host(Translator& t, Id id, llvm::GlobalVariable& variable) {
  for (const spv::Decoration kind : {kDecorationHostAccess, kDecorationHostAccessDraft})
    if (const auto access = t.binary().decoration(id, kind); access && variable.getAddressSpace() == kGlobal) {
      variable.addAttribute(kHostName, literal_string(access->from(1)));
      variable.setConstant(false);
    }
}

uint32_t linkage_type(const Instruction& linkage) { return linkage[literal_string(linkage.operands).size() / 4 + 1]; }

void set_linkage(Translator& t, Id id, GlobalValue& global) {
  const auto linkage = t.binary().decoration(id, spv::DecorationLinkageAttributes);
  const llvm::StringRef name = linkage ? literal_string(linkage->operands) : t.binary().name(id);
  if (name == "llvm.global_ctors") t.reject("llvm.global_ctors is not supported");
  // Intrinsics are not called by their imports, and lists for the linker, such as llvm.used, lose their meaning.
  if (name.starts_with("llvm.") || (name == "llvm" && !linkage)) {
    if (!is_import(t.binary(), id)) global.setLinkage(GlobalValue::InternalLinkage);
    return;
  }
  // The dot keeps the name from taking that of a built-in, a kernel or an import.
  global.setName(linkage ? name.str() : name.str() + "." + std::to_string(id));
  if (!linkage)
    global.setLinkage(GlobalValue::InternalLinkage);
  else if (linkage_type(*linkage) == spv::LinkageTypeLinkOnceODR)
    global.setLinkage(GlobalValue::LinkOnceODRLinkage);
}

}  // namespace

llvm::MaybeAlign checked_alignment(uint64_t bytes) {
  return llvm::isPowerOf2_64(bytes) ? llvm::MaybeAlign(std::min(bytes, kMaxAlignment)) : std::nullopt;
}

llvm::Align alignment_of(Translator& t, Id pointer) {
  const uint64_t stated = t.decoration_value(pointer, spv::DecorationAlignment, spv::DecorationAlignmentId);
  const llvm::Align natural = t.module().getDataLayout().getABITypeAlign(sized(t, t.binary().type_of(pointer)[1]));
  return std::max(natural, checked_alignment(stated).valueOrOne());
}

Type* translate_type(Translator& t, const Instruction& in) {
  llvm::SmallVector<Type*> members;
  switch (in.opcode) {
  case spv::OpTypeVoid: return t.getVoidTy();
  case spv::OpTypeBool: return t.getInt1Ty();
  case spv::OpTypeInt:
  case spv::OpTypeFloat: return number_type(t, in);
  case spv::OpTypeVector: return vector_type(t, in);
  case spv::OpTypeRuntimeArray: return llvm::ArrayType::get(sized(t, in[0]), 0);
  case spv::OpTypeArray: return array_type(t, in);
  case spv::OpTypePointer: return t.getPtrTy(address_space(t, in[0]));
  case spv::OpTypeOpaque: return llvm::StructType::create(t.getContext(), literal_string(in.operands));
  case spv::OpTypeStruct:
    for (const Id member : in.operands) members.push_back(sized(t, member));
    return llvm::StructType::get(t.getContext(), members,
                                 t.binary().decoration(in.result, spv::DecorationCPacked).has_value());
  case spv::OpTypeFunction:
    for (const Id parameter : in.from(1)) members.push_back(sized(t, parameter));
    return llvm::FunctionType::get(t.type(in[0])->isVoidTy() ? t.getVoidTy() : sized(t, in[0]), members, false);
  case spv::OpTypeImage:
    if (in[4] || (in[1] > spv::Dim3D && in[1] != spv::DimBuffer)) t.reject("this kind of image is not supported");
    return t.getPtrTy();
  case spv::OpTypeSampler: return t.getInt32Ty();
  case spv::OpTypeSampledImage: return llvm::StructType::get(t.getPtrTy(), t.getInt32Ty());
  case spv::OpTypeEvent:
  case spv::OpTypeDeviceEvent:
  case spv::OpTypeReserveId:
  case spv::OpTypeQueue:
  case spv::OpTypePipe: return t.getPtrTy();
  default: return nullptr;
  }
}

Value* translate_constant(Translator& t, const Instruction& in, const std::vector<protocol::SpecConstant>& chosen) {
  Type* type = sized(t, in.type);
  if (!t.problem().empty()) return llvm::PoisonValue::get(type);
  switch (in.opcode) {
  case spv::OpConstantTrue:
  case spv::OpSpecConstantTrue: return scalar(t, in, {1U}, chosen);
  case spv::OpConstantFalse:
  case spv::OpSpecConstantFalse: return scalar(t, in, {0U}, chosen);
  case spv::OpConstant:
  case spv::OpSpecConstant: return scalar(t, in, in.operands, chosen);
  case spv::OpConstantComposite:
  case spv::OpSpecConstantComposite: return composite(t, in);
  case spv::OpSpecConstantOp:
    return evaluate(t, {static_cast<spv::Op>(in[0] & spv::OpCodeMask), in.type, in.result, in.from(1)});
  case spv::OpConstantNull: return Constant::getNullValue(type);
  case spv::OpUndef: return llvm::UndefValue::get(type);
  case spv::OpConstantSampler:
    return t.getInt32(in[0] << 1 | (in[1] ? protocol::kSamplerNormalized : 0) |
                      (in[2] == spv::SamplerFilterModeLinear ? protocol::kSamplerLinear : protocol::kSamplerNearest));
  default: return reject_opcode(t, in);
  }
}

Value* translate_global(Translator& t, const Instruction& in) {
  Type* type = sized(t, t.binary().definition(in.type)[1]);
  const unsigned space = address_space(t, in[0]);
  if (t.type(in.type) != t.getPtrTy(space) || t.binary().definition(in.type).opcode != spv::OpTypePointer)
    return t.invalid("variable %" + Twine(in.result) + " has the wrong type", t.type(in.type));
  // llvm-spirv gives annotation strings the storage class Function.
  if (space == kPrivate && !in[1]) return t.reject("an Input variable must be a built-in", t.type(in.type));
  const bool constant =
      space == kConstant || space == kPrivate || t.binary().decoration(in.result, spv::DecorationConstant);
  auto* variable = new llvm::GlobalVariable(t.module(), type, constant, GlobalValue::ExternalLinkage, nullptr, "",
                                            nullptr, GlobalValue::NotThreadLocal, space);
  set_linkage(t, in.result, *variable);
  name_for_host(t, in.result, *variable);
  return variable;
}

void complete_global(Translator& t, const Instruction& in) {
  auto* variable = cast<llvm::GlobalVariable>(t.value(in.result));
  variable->setAlignment(alignment_of(t, in.result));
  if (is_import(t.binary(), in.result)) return;
  Type* type = variable->getValueType();
  Constant* initial = in[1] ? t.constant(in[1]) : Constant::getNullValue(type);
  if (initial->getType() != type)
    t.invalid("an initialiser has the wrong type");
  else
    variable->setInitializer(variable->getAddressSpace() == kLocal ? llvm::UndefValue::get(type) : initial);
}

bool is_import(const Binary& binary, Id id) {
  const auto linkage = binary.decoration(id, spv::DecorationLinkageAttributes);
  return linkage && linkage_type(*linkage) == spv::LinkageTypeImport;
}

Value* declare_function(Translator& t, const Instruction& in) {
  auto* signature = dyn_cast<llvm::FunctionType>(t.type(in[1]));
  const llvm::SmallVector<Id> parameters = parameters_of(in);
  const auto types = llvm::map_to_vector(parameters, [&](Id id) { return t.type(t.binary().definition(id).type); });
  if (!signature || signature->params() != llvm::ArrayRef(types) || signature->getReturnType() != t.type(in.type))
    return t.invalid("function %" + Twine(in.result) + " differs from its type");
  auto* function = llvm::Function::Create(signature, GlobalValue::ExternalLinkage, "", t.module());
  set_linkage(t, in.result, *function);
  function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  function->setConvergent();
  function->setDoesNotThrow();
  for (const auto& [argument, id] : llvm::zip(function->args(), parameters)) {
    t.define(id, &argument);
    if (t.binary().type_of(id).opcode != spv::OpTypePointer) continue;
    if (t.binary().has_attribute(id, spv::FunctionParameterAttributeByVal)) {
      argument.addAttr(llvm::Attribute::getWithAlignment(t.getContext(), alignment_of(t, id)));
      argument.addAttr(llvm::Attribute::getWithByValType(t.getContext(), t.pointee(id)));
    }
  }
  return function;
}

llvm::SmallVector<Id> parameters_of(const Instruction& function) {
  llvm::SmallVector<Id> parameters;
  for (const Instruction* in = &function + 1; in->opcode != spv::OpLabel && in->opcode != spv::OpFunctionEnd; in++)
    if (in->opcode == spv::OpFunctionParameter) parameters.push_back(in->result);
  return parameters;
}

}  // namespace heddle::compiler::spirv
