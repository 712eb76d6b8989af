// Types, constants, module-scope variables and the signatures of functions.
#include <cstring>

#include "compiler/base/primitives.h"
#include "compiler/spirv/translator.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler::spirv {
using llvm::Constant;
using llvm::GlobalValue;
using llvm::Twine;
namespace {

constexpr uint64_t kMaxTypeBytes = uint64_t{1} << 40;
constexpr uint32_t kMaxAlignment = 1 << 16;

unsigned address_space(Translator& t, uint32_t storage) {
  switch (storage) {
  case spv::StorageClassFunction:
  case spv::StorageClassInput: return kPrivate;
  case spv::StorageClassCrossWorkgroup: return kGlobal;
  case spv::StorageClassUniformConstant: return kConstant;
  case spv::StorageClassWorkgroup: return kLocal;
  case spv::StorageClassGeneric: return kGeneric;
  default: t.reject("storage class " + Twine(storage) + " is not part of OpenCL"); return kPrivate;
  }
}

/// A type that can be a member or an element.
Type* sized(Translator& t, Id id) {
  Type* type = t.type(id);
  return type->isSized() ? type : t.reject("type %" + Twine(id) + " has no size")->getType();
}

Type* array_type(Translator& t, const Instruction& in) {
  Type* element = sized(t, in[0]);
  const uint64_t count = t.number(in[1]), bytes = t.module().getDataLayout().getTypeAllocSize(element);
  if (count > kMaxTypeBytes / std::max<uint64_t>(bytes, 1)) return t.reject("an array is too large")->getType();
  return llvm::ArrayType::get(element, count);
}

Constant* scalar(Type* type, uint64_t bits) {
  const llvm::APInt value = llvm::APInt(64, bits).trunc(type->getScalarSizeInBits());
  if (type->isIntegerTy()) return llvm::ConstantInt::get(type, value);
  return llvm::ConstantFP::get(type, llvm::APFloat(type->getFltSemantics(), value));
}

Constant* specialised(Translator& t, const Instruction& in, uint64_t bits,
                      const std::vector<protocol::SpecConstant>& chosen) {
  if (const auto id = t.binary().decoration(in.result, spv::DecorationSpecId))
    for (const protocol::SpecConstant& constant : chosen) {
      if (constant.id != id->front()) continue;
      bits = 0;
      std::memcpy(&bits, constant.value.data(), std::min(constant.value.size(), sizeof bits));
    }
  Type* type = t.type(in.type);
  return scalar(type, type->isIntegerTy(1) ? bits != 0 : bits);
}

Value* composite(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  llvm::SmallVector<Constant*> parts;
  for (const Id part : in.operands) parts.push_back(t.constant(part));
  const uint64_t count = type->isStructTy()  ? type->getStructNumElements()
                         : type->isArrayTy() ? type->getArrayNumElements()
                                             : lanes_of(type);
  if (parts.size() != count) return t.reject("a composite constant has the wrong number of parts", type);
  if (auto* structure = dyn_cast<llvm::StructType>(type)) return llvm::ConstantStruct::get(structure, parts);
  if (auto* array = dyn_cast<llvm::ArrayType>(type)) return llvm::ConstantArray::get(array, parts);
  return llvm::ConstantVector::get(parts);
}

Value* evaluate(Translator& t, const Instruction& in) {
  Value* result = translate_operation(t, {static_cast<spv::Op>(in[0]), in.type, in.result, in.from(1)});
  if (isa<Constant>(result) && result->getType() == t.type(in.type)) return result;
  return t.reject("constant %" + Twine(in.result) + " cannot be evaluated", t.type(in.type));
}

/// Returns whether `global` is defined in another module.
bool set_linkage(Translator& t, Id id, GlobalValue& global) {
  const auto linkage = t.binary().decoration(id, spv::DecorationLinkageAttributes);
  if (!linkage) {
    // The dot keeps the name from taking that of a built-in, a kernel or an import.
    global.setName(t.binary().name(id).starts_with("llvm") ? "" : t.binary().name(id) + "." + Twine(id));
    global.setLinkage(GlobalValue::InternalLinkage);
    return false;
  }
  const llvm::StringRef name = literal_string(*linkage);
  if (name.starts_with("llvm.")) t.reject("the name " + name + " is reserved");
  global.setName(name);
  if (linkage->back() == spv::LinkageTypeLinkOnceODR) global.setLinkage(GlobalValue::LinkOnceODRLinkage);
  return linkage->back() == spv::LinkageTypeImport;
}

}  // namespace

llvm::MaybeAlign checked_alignment(uint32_t bytes) {
  return llvm::isPowerOf2_32(bytes) ? llvm::MaybeAlign(std::min(bytes, kMaxAlignment)) : std::nullopt;
}

llvm::Align alignment_of(Translator& t, Id pointer) {
  const auto stated = t.binary().decoration(pointer, spv::DecorationAlignment);
  const llvm::Align natural = t.module().getDataLayout().getABITypeAlign(sized(t, t.binary().type_of(pointer)[1]));
  return std::max(natural, checked_alignment(stated ? stated->front() : 0).valueOrOne());
}

Type* translate_type(Translator& t, const Instruction& in) {
  llvm::SmallVector<Type*> members;
  switch (in.opcode) {
  case spv::OpTypeVoid: return t.getVoidTy();
  case spv::OpTypeBool: return t.getInt1Ty();
  case spv::OpTypeInt: return t.getIntNTy(in[0]);
  case spv::OpTypeFloat: return in[0] == 16 ? t.getHalfTy() : in[0] == 32 ? t.getFloatTy() : t.getDoubleTy();
  case spv::OpTypeVector: return llvm::FixedVectorType::get(t.type(in[0]), in[1]);
  case spv::OpTypeArray: return array_type(t, in);
  case spv::OpTypePointer: return t.getPtrTy(address_space(t, in[0]));
  case spv::OpTypeOpaque: return llvm::StructType::create(t.getContext(), literal_string(in.operands));
  case spv::OpTypeStruct:
    for (const Id member : in.operands) members.push_back(sized(t, member));
    return llvm::StructType::get(t.getContext(), members,
                                 t.binary().decoration(in.result, spv::DecorationCPacked).has_value());
  case spv::OpTypeFunction:
    for (const Id parameter : in.from(1)) members.push_back(sized(t, parameter));
    return llvm::FunctionType::get(t.type(in[0]), members, false);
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
  switch (in.opcode) {
  case spv::OpConstantTrue:
  case spv::OpSpecConstantTrue: return specialised(t, in, 1, chosen);
  case spv::OpConstantFalse:
  case spv::OpSpecConstantFalse: return specialised(t, in, 0, chosen);
  case spv::OpConstant:
  case spv::OpSpecConstant: return specialised(t, in, uint64_t{in[1]} << 32 | in[0], chosen);
  case spv::OpConstantComposite:
  case spv::OpSpecConstantComposite: return composite(t, in);
  case spv::OpSpecConstantOp: return evaluate(t, in);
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
  if (space == kPrivate) return t.reject("an Input variable must be a built-in", t.type(in.type));
  const bool constant = space == kConstant || t.binary().decoration(in.result, spv::DecorationConstant);
  auto* variable = new llvm::GlobalVariable(t.module(), type, constant, GlobalValue::ExternalLinkage, nullptr, "",
                                            nullptr, GlobalValue::NotThreadLocal, space);
  variable->setAlignment(alignment_of(t, in.result));
  if (set_linkage(t, in.result, *variable)) return variable;
  Constant* initial = in[1] ? t.constant(in[1]) : Constant::getNullValue(type);
  if (initial->getType() != type) return t.reject("an initialiser has the wrong type", t.type(in.type));
  variable->setInitializer(space == kLocal ? llvm::UndefValue::get(type) : initial);
  return variable;
}

llvm::Function* declare_function(Translator& t, const Instruction& in) {
  auto* function =
      llvm::Function::Create(cast<llvm::FunctionType>(t.type(in[1])), GlobalValue::ExternalLinkage, "", t.module());
  set_linkage(t, in.result, *function);
  function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  function->setConvergent();
  function->setDoesNotThrow();
  for (const auto& [argument, id] : llvm::zip(function->args(), parameters_of(in))) {
    t.define(id, &argument);
    if (t.binary().type_of(id).opcode != spv::OpTypePointer) continue;
    if (t.binary().has_attribute(id, spv::FunctionParameterAttributeByVal)) {
      argument.addAttr(llvm::Attribute::getWithByValType(t.getContext(), t.pointee(id)));
      argument.addAttr(llvm::Attribute::getWithAlignment(t.getContext(), alignment_of(t, id)));
    }
    if (t.binary().has_attribute(id, spv::FunctionParameterAttributeNoAlias))
      argument.addAttr(llvm::Attribute::NoAlias);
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
