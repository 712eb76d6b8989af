#include "compiler/analysis/kernel_info.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/base/module_io.h"
#include "compiler/base/primitives.h"
#include "compiler/library/link_builtins.h"
#include "compiler/library/signature.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::ArgumentKind;
namespace {

const Metadata* operand(const Function& kernel, StringRef kind, unsigned index) {
  const MDNode* node = kernel.getMetadata(kind);
  return node && index < node->getNumOperands() ? node->getOperand(index).get() : nullptr;
}

StringRef text(const Function& kernel, StringRef kind, unsigned index) {
  const auto* string = dyn_cast_or_null<MDString>(operand(kernel, kind, index));
  return string ? string->getString() : "";
}

uint32_t number(const Function& kernel, StringRef kind, unsigned index) {
  const auto* value = mdconst::dyn_extract_or_null<ConstantInt>(operand(kernel, kind, index));
  return value ? value->getZExtValue() : 0;
}

uint32_t image_type(StringRef name) {
  return StringSwitch<uint32_t>(name)
      .Case("image1d_t", CL_MEM_OBJECT_IMAGE1D)
      .Case("image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY)
      .Case("image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER)
      .Cases({"image2d_t", "image2d_depth_t"}, CL_MEM_OBJECT_IMAGE2D)
      .Cases({"image2d_array_t", "image2d_array_depth_t"}, CL_MEM_OBJECT_IMAGE2D_ARRAY)
      .Case("image3d_t", CL_MEM_OBJECT_IMAGE3D)
      .Default(0);
}

void describe_qualifiers(const Function& kernel, unsigned index, protocol::ArgumentInfo& info) {
  switch (number(kernel, "kernel_arg_addr_space", index)) {
  case kGlobal: info.address_qualifier = CL_KERNEL_ARG_ADDRESS_GLOBAL; break;
  case kConstant: info.address_qualifier = CL_KERNEL_ARG_ADDRESS_CONSTANT; break;
  case kLocal: info.address_qualifier = CL_KERNEL_ARG_ADDRESS_LOCAL; break;
  default: info.address_qualifier = CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
  info.access_qualifier = StringSwitch<uint32_t>(text(kernel, "kernel_arg_access_qual", index))
                              .Case("read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY)
                              .Case("write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
                              .Case("read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE)
                              .Default(CL_KERNEL_ARG_ACCESS_NONE);
  const StringRef qualifiers = text(kernel, "kernel_arg_type_qual", index);
  if (qualifiers.contains("const")) info.type_qualifier |= CL_KERNEL_ARG_TYPE_CONST;
  if (qualifiers.contains("restrict")) info.type_qualifier |= CL_KERNEL_ARG_TYPE_RESTRICT;
  if (qualifiers.contains("volatile")) info.type_qualifier |= CL_KERNEL_ARG_TYPE_VOLATILE;
  if (qualifiers.contains("pipe")) info.type_qualifier |= CL_KERNEL_ARG_TYPE_PIPE;
}

bool is_vector_load(const Function& callee) {
  const auto signature = library::parse_signature(callee.getName());
  return signature && StringRef(signature->name).starts_with("vload") && is_builtin(callee);
}

/// Whether a write could go through `pointer`. It follows the variables that unoptimised code keeps pointers in.
bool may_write_through(const Value& pointer) {
  SmallSetVector<const Value*, 16> aliases;
  aliases.insert(&pointer);
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (const Use& use : aliases[next]->uses()) {
      const User* user = use.getUser();
      if (isa<LoadInst, ICmpInst>(user)) continue;
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user)) {
        aliases.insert(user);
      } else if (const auto* store = dyn_cast<StoreInst>(user)) {
        if (use.getOperandNo() != 0 || !isa<AllocaInst>(store->getPointerOperand())) return true;
        for (const Use& slot_use : store->getPointerOperand()->uses()) {
          const User* access = slot_use.getUser();
          if (isa<LoadInst>(access) && access->getType()->isPointerTy())
            aliases.insert(access);
          else if (!isa<LifetimeIntrinsic>(access) && !(isa<StoreInst>(access) && slot_use.getOperandNo() == 1))
            return true;
        }
      } else if (const auto* call = dyn_cast<CallInst>(user)) {
        const Function* callee = call->getCalledFunction();
        if (!callee || use.getOperandNo() >= callee->arg_size()) return true;
        if (!callee->isDeclaration())
          aliases.insert(callee->getArg(use.getOperandNo()));
        else if (!is_vector_load(*callee) && !(isa<MemCpyInst>(call) && use.getOperandNo() == 1))
          return true;
      } else {
        return true;
      }
    }
  }
  return false;
}

void describe_argument(const Argument& argument, protocol::KernelInfo& kernel_info) {
  const Function& kernel = *argument.getParent();
  const DataLayout& layout = kernel.getDataLayout();
  const unsigned index = argument.getArgNo();
  protocol::ArgumentInfo& info = kernel_info.arguments.emplace_back();
  info.name = text(kernel, "kernel_arg_name", index);
  info.type_name = text(kernel, "kernel_arg_type", index);
  describe_qualifiers(kernel, index, info);
  const StringRef base_type = text(kernel, "kernel_arg_base_type", index);
  Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  info.size = layout.getTypeAllocSize(type);
  Align alignment = layout.getABITypeAlign(type);
  if (type->isPointerTy() && !argument.hasByValAttr()) alignment = Align(info.size = sizeof(uint64_t));
  info.image_type = image_type(base_type);

  if (argument.hasByValAttr()) {
    alignment = std::max(alignment, argument.getParamAlign().valueOrOne());
  } else if (info.image_type != 0) {
    info.kind = ArgumentKind::Image;
    info.size = sizeof(protocol::ImageDescriptor);
    info.may_write = info.access_qualifier != CL_KERNEL_ARG_ACCESS_READ_ONLY;
  } else if (info.type_qualifier & CL_KERNEL_ARG_TYPE_PIPE) {
    info.kind = ArgumentKind::Pipe;
  } else if (base_type == "sampler_t") {
    info.kind = ArgumentKind::Sampler;
  } else if (base_type == "queue_t") {
    info.kind = ArgumentKind::Queue;
  } else if (type->isPointerTy()) {
    info.kind = type->getPointerAddressSpace() == kLocal ? ArgumentKind::Local : ArgumentKind::Buffer;
    info.may_write = type->getPointerAddressSpace() != kConstant && may_write_through(argument);
  } else {
    info.is_integer = type->isIntegerTy();
  }
  info.offset = alignTo(kernel_info.argument_bytes, alignment);
  kernel_info.argument_bytes = info.offset + info.size;
}

std::string type_name(Type* type, bool is_signed) {
  if (auto* vector = dyn_cast<FixedVectorType>(type))
    return type_name(vector->getElementType(), is_signed) + std::to_string(vector->getNumElements());
  const unsigned index = Log2_32(std::clamp(type->getScalarSizeInBits(), 8U, 64U) / 8);
  if (type->isFloatingPointTy()) return std::array{"", "half", "float", "double"}[index];
  return std::string(is_signed ? "" : "u") + std::array{"char", "short", "int", "long"}[index];
}

std::string attributes_of(const Function& kernel) {
  SmallVector<std::string> attributes;
  for (const StringRef name : {"reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"}) {
    const MDNode* node = kernel.getMetadata(name);
    if (!node) continue;
    SmallVector<std::string> values;
    for (unsigned i = 0; i < node->getNumOperands(); ++i) values.push_back(std::to_string(number(kernel, name, i)));
    attributes.push_back((name + "(" + join(values, ",") + ")").str());
  }
  if (const auto* hint = dyn_cast_or_null<ValueAsMetadata>(operand(kernel, "vec_type_hint", 0)))
    attributes.push_back("vec_type_hint(" + type_name(hint->getType(), number(kernel, "vec_type_hint", 1)) + ")");
  return join(attributes, " ");
}

void assume_the_worst(protocol::KernelInfo& info) {
  info.cooperates = info.uses_sub_groups = info.uses_atomics = info.follows_pointers = true;
}

/// Its result follows from its operands alone. One without operands reads a register, such as a thread's id.
bool is_arithmetic(const Function& intrinsic) {
  return intrinsic.doesNotAccessMemory() && !intrinsic.isConvergent() && !intrinsic.arg_empty();
}

void note_builtin(const Function& declaration, protocol::KernelInfo& info) {
  if (const auto primitive = primitive_of(declaration)) return note_primitive(*primitive, info);
  const std::optional<BuiltinNeeds> needs = needs_of_builtin(declaration);
  if (!needs) return assume_the_worst(info);
  for (const Primitive primitive : needs->primitives) note_primitive(primitive, info);
  info.cooperates |= needs->group_memory;
  info.uses_atomics |= needs->atomics;
}

/// Unoptimised code keeps each pointer in a variable of its own, and loading it from there reaches nothing new.
bool makes_unknown_pointer(const Instruction& instruction) {
  const Type* type = instruction.getType();
  if (!type->isPointerTy() || !is_contained<unsigned>({kGlobal, kGeneric}, type->getPointerAddressSpace()))
    return false;
  const auto* variable = isa<LoadInst>(instruction) ? dyn_cast<AllocaInst>(instruction.getOperand(0)) : nullptr;
  return isa<IntToPtrInst, LoadInst, ExtractValueInst>(instruction) &&
         !(variable && variable->getAllocatedType() == type);
}

void describe_body(Function& kernel, protocol::KernelInfo& info) {
  const DataLayout& layout = kernel.getDataLayout();
  for_each_reachable(kernel, [&](GlobalValue& global) {
    auto* function = dyn_cast<Function>(&global);
    if (!function) {
      if (global.getAddressSpace() == kLocal) info.local_bytes += layout.getTypeAllocSize(global.getValueType());
      return;
    }
    if (function->isDeclaration() && !function->isIntrinsic()) note_builtin(*function, info);
    if (function->isTargetIntrinsic() && !is_arithmetic(*function)) assume_the_worst(info);
    for (const Instruction& instruction : instructions(*function)) {
      if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
        info.private_bytes += variable->getAllocationSize(layout).value_or(TypeSize::getZero());
      if (const auto* call = dyn_cast<CallInst>(&instruction); call && !isa<Function>(call->getCalledOperand()))
        assume_the_worst(info);
      info.uses_atomics |= instruction.isAtomic();
      info.follows_pointers |= makes_unknown_pointer(instruction);
    }
  });
}

}  // namespace

void note_primitive(Primitive primitive, protocol::KernelInfo& info) {
  switch (primitive) {
  case Primitive::GlobalId:
  case Primitive::GlobalSize:
  case Primitive::GlobalOffset:
  case Primitive::WorkDim:
  case Primitive::ImageFormat:
  case Primitive::AddressSpaceOf:
  case Primitive::Globals:
  case Primitive::CheckState:
  case Primitive::CheckReport: break;
  case Primitive::LocalId:
  case Primitive::GroupId:
  case Primitive::LocalSize:
  case Primitive::EnqueuedLocalSize:
  case Primitive::NumGroups: info.observes_groups = true; break;
  case Primitive::PrintfBuffer: info.uses_printf = true; break;
  case Primitive::HostCall: info.enqueues_kernels = true; break;
  case Primitive::Barrier: info.cooperates = true; break;
  default: info.cooperates = info.uses_sub_groups = true;
  }
}

protocol::KernelInfo describe_kernel(Function& kernel) {
  protocol::KernelInfo info;
  info.name = kernel.getName();
  for (const Argument& argument : kernel.args()) describe_argument(argument, info);
  info.attributes = attributes_of(kernel);
  for (unsigned d = 0; d < 3; ++d) info.required_local_size[d] = number(kernel, "reqd_work_group_size", d);
  info.required_sub_group_size = number(kernel, "intel_reqd_sub_group_size", 0);
  info.needs_uniform_groups = kernel.getFnAttribute("uniform-work-group-size").getValueAsString() == "true";
  info.has_argument_names = kernel.arg_empty() || kernel.getMetadata("kernel_arg_name") != nullptr;
  info.internal = info.name == protocol::kInitialiserKernel || kernel.hasFnAttribute("enqueued-block");
  info.observes_groups = info.uses_atomics = info.follows_pointers = false;
  info.cooperates = any_of(info.arguments, [](const auto& arg) { return arg.kind == ArgumentKind::Local; });
  describe_body(kernel, info);
  info.cooperates |= info.local_bytes > 0 || info.enqueues_kernels;
  info.observes_groups |= info.cooperates;
  return info;
}

}  // namespace heddle::compiler
