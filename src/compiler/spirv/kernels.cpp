// Entry points become kernels, described in the metadata that Clang would give them.
#include <llvm/ADT/StringExtras.h>

#include <map>

#include "compiler/base/primitives.h"
#include "compiler/frontend/interface.h"
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
using llvm::Function;
using llvm::Metadata;
using llvm::StringRef;
namespace {

std::string source_type(Translator& t, Id id, bool outermost = true) {
  const Instruction& type = t.binary().definition(id);
  switch (type.opcode) {
  case spv::OpTypePointer: return (outermost ? source_type(t, type[1], false) : "void") + "*";
  case spv::OpTypeImage: return image_name(type) + "_t";
  case spv::OpTypeSampler: return "sampler_t";
  case spv::OpTypeQueue: return "queue_t";
  case spv::OpTypeBool: return "bool";
  case spv::OpTypeInt:
  case spv::OpTypeFloat:
  case spv::OpTypeVector: return type_name(t.type(id), Sign::Signed);
  case spv::OpTypeStruct: {
    StringRef name = t.binary().name(id);
    return name.consume_front("union.") ? "union " + name.str()
                                        : "struct " + (name.consume_front("struct."), name.str());
  }
  default: return "void";
  }
}

std::string qualifiers_of(const Binary& binary, Id id) {
  llvm::SmallVector<StringRef> words;
  if (binary.has_attribute(id, spv::FunctionParameterAttributeNoWrite) ||
      (binary.type_of(id).opcode == spv::OpTypePointer && binary.type_of(id)[0] == spv::StorageClassUniformConstant))
    words.push_back("const");
  if (binary.has_attribute(id, spv::FunctionParameterAttributeNoAlias) ||
      binary.decoration(id, spv::DecorationRestrict))
    words.push_back("restrict");
  if (binary.decoration(id, spv::DecorationVolatile)) words.push_back("volatile");
  if (binary.type_of(id).opcode == spv::OpTypePipe) words.push_back("pipe");
  return llvm::join(words, " ");
}

Metadata* integer(Translator& t, uint64_t value) { return llvm::ConstantAsMetadata::get(t.getInt32(value)); }

void describe_arguments(Translator& t, Function& kernel, const Instruction& function) {
  const Binary& binary = t.binary();
  const auto text = [&](StringRef value) { return llvm::MDString::get(t.getContext(), value); };
  llvm::SmallVector<Metadata*> spaces, accesses, types, qualifiers, names;
  for (const auto& [argument, id] : llvm::zip(kernel.args(), parameters_of(function))) {
    const Instruction& type = binary.type_of(id);
    const bool is_image = type.opcode == spv::OpTypeImage, has_access = is_image || type.opcode == spv::OpTypePipe;
    const bool is_pointer = type.opcode == spv::OpTypePointer && !argument.hasByValAttr();
    const unsigned space = is_pointer ? argument.getType()->getPointerAddressSpace() : has_access ? kGlobal : kPrivate;
    if (is_pointer && (space == kPrivate || space == kGeneric))
      t.reject("a pointer argument of kernel " + kernel.getName() + " is not global, constant or local");
    spaces.push_back(integer(t, space));
    accesses.push_back(
        text(has_access ? std::array{"read_only", "write_only", "read_write"}[type[is_image ? 7 : 0] % 3] : "none"));
    const bool points_to_value = type.opcode == spv::OpTypePointer && argument.hasByValAttr();
    types.push_back(text(source_type(t, points_to_value ? type[1] : type.result)));
    if (const uint64_t most = t.decoration_value(id, spv::DecorationMaxByteOffset, spv::DecorationMaxByteOffsetId);
        most && is_pointer)
      argument.addAttr(llvm::Attribute::get(t.getContext(), kMostBytes, std::to_string(most)));
    qualifiers.push_back(text(qualifiers_of(binary, id)));
    if (!binary.name(id).empty()) names.push_back(text(binary.name(id)));
  }
  const auto attach = [&](StringRef kind, llvm::ArrayRef<Metadata*> values) {
    kernel.setMetadata(kind, llvm::MDNode::get(t.getContext(), values));
  };
  attach("kernel_arg_addr_space", spaces);
  attach("kernel_arg_access_qual", accesses);
  attach("kernel_arg_type", types);
  attach("kernel_arg_base_type", types);
  attach("kernel_arg_type_qual", qualifiers);
  if (names.size() == types.size()) attach("kernel_arg_name", names);
}

void apply_mode(Translator& t, Function& kernel, const Instruction& mode) {
  llvm::SmallVector<Metadata*> values;
  const auto attach = [&](StringRef kind) { kernel.setMetadata(kind, llvm::MDNode::get(t.getContext(), values)); };
  if (mode[1] == spv::ExecutionModeVecTypeHint) {
    Type* const elements[] = {t.getInt8Ty(), t.getInt16Ty(), t.getInt32Ty(), t.getInt64Ty(),
                              t.getHalfTy(), t.getFloatTy(), t.getDoubleTy()};
    Type* type = elements[(mode[2] & 0xFFFF) % std::size(elements)];
    if (const unsigned lanes = mode[2] >> 16; lanes > 1 && lanes <= 16) type = llvm::FixedVectorType::get(type, lanes);
    values = {llvm::ValueAsMetadata::get(llvm::PoisonValue::get(type)), integer(t, 1)};
    return attach("vec_type_hint");
  }
  const auto operand = [&](size_t index) {
    return mode.opcode == spv::OpExecutionModeId ? t.number(mode[2 + index]) : mode[2 + index];
  };
  const auto attach_operands = [&](StringRef kind, size_t count) {
    for (size_t i = 0; i < count; i++) {
      if (operand(i) == 0 || operand(i) > UINT32_MAX) t.reject(name_of("ExecutionMode", mode[1]) + " is out of range");
      values.push_back(integer(t, static_cast<uint32_t>(operand(i))));
    }
    attach(kind);
  };
  switch (mode[1]) {
  case spv::ExecutionModeLocalSize:
  case spv::ExecutionModeLocalSizeId: return attach_operands("reqd_work_group_size", 3);
  case spv::ExecutionModeLocalSizeHint:
  case spv::ExecutionModeLocalSizeHintId:
    if (operand(0) != 0 && operand(1) != 0 && operand(2) != 0) attach_operands("work_group_size_hint", 3);
    return;
  case spv::ExecutionModeSubgroupSize: return attach_operands("intel_reqd_sub_group_size", 1);
  case spv::ExecutionModeSubgroupsPerWorkgroup:
  case spv::ExecutionModeSubgroupsPerWorkgroupId: return kernel.addFnAttr(kSubGroupCount, std::to_string(operand(0)));
  // These would change what the kernel computes, or when it runs. The others are hints, or ask for what holds anyway.
  case spv::ExecutionModeInitializer:
  case spv::ExecutionModeFinalizer:
  case spv::ExecutionModeDenormFlushToZero:
  case spv::ExecutionModeRoundingModeRTZ:
  case spv::ExecutionModeRoundingModeRTPINTEL:
  case spv::ExecutionModeRoundingModeRTNINTEL:
  case spv::ExecutionModeFloatingPointModeALTINTEL:
    t.reject(name_of("ExecutionMode", mode[1]) + " is not supported");
    return;
  default: return;
  }
}

}  // namespace

void describe_kernels(Translator& t) {
  std::map<Id, llvm::SmallVector<const Instruction*, 1>> modes;
  std::map<Id, unsigned> uses;
  for (const Instruction& in : t.binary().instructions()) {
    if (in.opcode == spv::OpEntryPoint) uses[in[1]]++;
    if (in.opcode == spv::OpFunctionCall) uses[in[0]]++;
    if (in.opcode == spv::OpExecutionMode || in.opcode == spv::OpExecutionModeId) modes[in[0]].push_back(&in);
  }
  for (const Instruction& entry : t.binary().instructions()) {
    if (entry.opcode != spv::OpEntryPoint) continue;
    const StringRef name = literal_string(entry.from(2));
    const Instruction& function = t.binary().definition(entry[1]);
    if (function.opcode != spv::OpFunction || (&function)[parameters_of(function).size() + 1].opcode != spv::OpLabel) {
      t.invalid("entry point '" + name + "' has no body; the module may be truncated");
      return;
    }
    auto* kernel = cast<Function>(t.value(entry[1]));
    if (entry[0] != spv::ExecutionModelKernel || name.empty() || name.starts_with("llvm.")) {
      t.reject("entry point '" + name + "' is not an OpenCL kernel");
      return;
    }
    // llvm-spirv lists the blocks that are enqueued on the device. The host cannot pass them their captures.
    if (name.contains("_block_invoke") && !kernel->arg_empty() && kernel->getArg(0)->getType() == t.getPtrTy(kGeneric))
      continue;
    const auto is_struct = [](const llvm::Argument& each) {
      return each.hasByValAttr() || each.getType()->isAggregateType();
    };
    if (uses[entry[1]] > 1 || llvm::any_of(kernel->args(), is_struct)) kernel = wrap_for_host(t, *kernel);
    // Producers export a kernel's body under the kernel's own name, for other kernels to call.
    if (llvm::GlobalValue* other = t.module().getNamedValue(name); other && other != kernel) {
      const auto* namesake = dyn_cast<Function>(other);
      if (namesake && namesake->getCallingConv() == llvm::CallingConv::SPIR_KERNEL)
        t.reject("two kernels are named " + name);
      other->setName("__clang_ocl_kern_imp_" + name);
    }
    kernel->setName(name);
    kernel->setLinkage(Function::ExternalLinkage);
    kernel->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
    describe_arguments(t, *kernel, function);
    for (const Instruction* mode : modes[entry[1]]) apply_mode(t, *kernel, *mode);
  }
}

}  // namespace heddle::compiler::spirv
