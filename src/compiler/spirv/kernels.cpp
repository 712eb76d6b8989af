// Entry points become kernels, described in the metadata that Clang would give them.
#include <llvm/ADT/StringExtras.h>

#include "compiler/base/primitives.h"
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
  if (binary.has_attribute(id, spv::FunctionParameterAttributeNoAlias)) words.push_back("restrict");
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
    types.push_back(text(source_type(t, argument.hasByValAttr() ? type[1] : type.result)));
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
  if (names.size() == kernel.arg_size()) attach("kernel_arg_name", names);
}

void apply_mode(Translator& t, Function& kernel, const Instruction& mode) {
  llvm::SmallVector<Metadata*> values;
  const auto attach = [&](StringRef kind) { kernel.setMetadata(kind, llvm::MDNode::get(t.getContext(), values)); };
  if (mode[1] == spv::ExecutionModeVecTypeHint) {
    Type* const elements[] = {t.getInt8Ty(), t.getInt16Ty(), t.getInt32Ty(), t.getInt64Ty(),
                              t.getHalfTy(), t.getFloatTy(), t.getDoubleTy()};
    Type* type = elements[(mode[2] & 0xFFFF) % std::size(elements)];
    if (const unsigned lanes = mode[2] >> 16; lanes > 1) type = llvm::FixedVectorType::get(type, lanes);
    values = {llvm::ValueAsMetadata::get(llvm::PoisonValue::get(type)), integer(t, 1)};
    return attach("vec_type_hint");
  }
  for (const uint32_t word : mode.from(2))
    values.push_back(integer(t, static_cast<uint32_t>(mode.opcode == spv::OpExecutionModeId ? t.number(word) : word)));
  switch (mode[1]) {
  case spv::ExecutionModeLocalSize:
  case spv::ExecutionModeLocalSizeId: return attach("reqd_work_group_size");
  case spv::ExecutionModeLocalSizeHint:
  case spv::ExecutionModeLocalSizeHintId: return attach("work_group_size_hint");
  case spv::ExecutionModeSubgroupSize: return attach("intel_reqd_sub_group_size");
  case spv::ExecutionModeInitializer:
  case spv::ExecutionModeFinalizer: t.reject("initialiser and finaliser kernels are not supported"); return;
  default: return;
  }
}

}  // namespace

Function* wrap_as_kernel(Translator& t, Function& function) {
  Function* kernel = Function::Create(function.getFunctionType(), Function::ExternalLinkage, "", t.module());
  kernel->setAttributes(function.getAttributes());
  kernel->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(t.getContext(), "", kernel));
  llvm::CallInst* call =
      builder.CreateCall(&function, llvm::to_vector_of<Value*>(llvm::make_pointer_range(kernel->args())));
  call->setCallingConv(function.getCallingConv());
  call->setAttributes(function.getAttributes());
  builder.CreateRetVoid();
  return kernel;
}

void describe_kernels(Translator& t) {
  llvm::DenseMap<Id, llvm::SmallVector<const Instruction*, 1>> entries, modes;
  for (const Instruction& in : t.binary().instructions()) {
    if (in.opcode == spv::OpEntryPoint) entries[in[1]].push_back(&in);
    if (in.opcode == spv::OpExecutionMode || in.opcode == spv::OpExecutionModeId) modes[in[0]].push_back(&in);
  }
  for (const Instruction& entry : t.binary().instructions()) {
    if (entry.opcode != spv::OpEntryPoint) continue;
    const StringRef name = literal_string(entry.from(2));
    auto* kernel = cast<Function>(t.value(entry[1]));
    if (entry[0] != spv::ExecutionModelKernel || name.empty() || name.starts_with("llvm.")) {
      t.reject("entry point '" + name + "' is not an OpenCL kernel");
      return;
    }
    // llvm-spirv lists the blocks that are enqueued on the device. The host cannot pass them their captures.
    if (name.contains("_block_invoke") && !kernel->arg_empty() && kernel->getArg(0)->getType() == t.getPtrTy(kGeneric))
      continue;
    if (entries[entry[1]].size() > 1) kernel = wrap_as_kernel(t, *kernel);
    // Producers export a kernel's body under the kernel's own name, for other kernels to call.
    if (llvm::GlobalValue* other = t.module().getNamedValue(name); other && other != kernel) {
      const auto* function = dyn_cast<Function>(other);
      if (function && function->getCallingConv() == llvm::CallingConv::SPIR_KERNEL)
        t.reject("two kernels are named " + name);
      other->setName("__clang_ocl_kern_imp_" + name);
    }
    kernel->setName(name);
    kernel->setLinkage(Function::ExternalLinkage);
    kernel->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
    describe_arguments(t, *kernel, t.binary().definition(entry[1]));
    for (const Instruction* mode : modes[entry[1]]) apply_mode(t, *kernel, *mode);
  }
}

}  // namespace heddle::compiler::spirv
