#include "compiler/passes/specialise.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/base/marks.h"
#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr uint64_t kLargestGroup = 1 << 24;  // Far above any device's limit: ungrouped rows can be long.

/// The least and the greatest value that a work-item primitive can have.
std::pair<uint64_t, uint64_t> bounds(Primitive primitive, unsigned d, const protocol::LaunchClass& launch) {
  const bool unused = launch.dimensions != 0 && d >= launch.dimensions;
  const uint64_t limit = launch.small_ids ? INT32_MAX : UINT64_MAX - 1;
  const uint64_t local = unused ? 1 : launch.local_size[d], global = unused ? 1 : launch.global_size[d];
  const auto size = [](uint64_t known, uint64_t most) { return std::pair(known ? known : 1, known ? known : most); };
  const auto groups = size(local && global ? global / local : 0, limit);
  switch (primitive) {
  case Primitive::GlobalId: return {0, (global && (unused || launch.zero_offset) ? global : limit) - 1};
  case Primitive::LocalId: return {0, size(local, kLargestGroup).second - 1};
  case Primitive::GroupId: return {0, groups.second - 1};
  case Primitive::GlobalSize: return size(global, limit);
  case Primitive::NumGroups: return groups;
  case Primitive::GlobalOffset: return {0, unused || launch.zero_offset ? 0 : limit};
  default: return size(local, kLargestGroup);
  }
}

}  // namespace

void copy_struct(Argument& argument) {
  Function& kernel = *argument.getParent();
  Type* type = argument.getParamByValType();
  const uint64_t size = kernel.getDataLayout().getTypeAllocSize(type);
  const Align alignment = argument.getParamAlign().valueOrOne();
  IRBuilder<> builder(&kernel.getEntryBlock().front());
  AllocaInst* copy = builder.CreateAlloca(type);
  copy->setAlignment(alignment);
  copy->setMetadata(kVariableName,
                    MDNode::get(kernel.getContext(), MDString::get(kernel.getContext(), argument.getName())));
  argument.replaceAllUsesWith(copy);
  builder.CreateMemCpy(copy, alignment, &argument, alignment, size);
  argument.removeAttr(Attribute::ByVal);
}

void specialise_arguments(Function& kernel, const protocol::KernelInfo& info, const protocol::LaunchClass& launch) {
  for (const auto& [index, value] : launch.fixed) {
    if (index >= kernel.arg_size()) continue;
    if (auto* type = dyn_cast<IntegerType>(kernel.getArg(index)->getType()))
      kernel.getArg(index)->replaceAllUsesWith(ConstantInt::get(type, APInt(64, value).trunc(type->getBitWidth())));
  }
  for (auto [argument, described] : zip(kernel.args(), info.arguments)) {
    if (argument.hasByValAttr())
      copy_struct(argument);
    else if (described.kind != protocol::ArgumentKind::Image)
      continue;
    argument.addAttr(Attribute::NoAlias);
    argument.addAttr(Attribute::ReadOnly);
    kernel.addDereferenceableParamAttr(argument.getArgNo(), described.size);
  }
}

std::optional<uint32_t> known_image_format(const Value& image, const protocol::LaunchClass& launch) {
  if (const auto* argument = dyn_cast<Argument>(image.stripPointerCasts()))
    for (const auto& [index, value] : launch.fixed)
      if (index == argument->getArgNo()) return value;
  return std::nullopt;
}

void restate_merged_groups(Function& kernel, const protocol::LaunchClass& launch) {
  if (launch.merged_size[0] == 0) return;
  for (Instruction& call : make_early_inc_range(instructions(kernel))) {
    const auto primitive = called_primitive(call);
    if (!primitive || !is_contained({Primitive::LocalId, Primitive::GroupId, Primitive::LocalSize,
                                     Primitive::EnqueuedLocalSize, Primitive::NumGroups},
                                    *primitive))
      continue;
    IRBuilder<> builder(&call);
    Value *dimension = call.getOperand(0), *size = builder.getInt64(launch.merged_size[0]);
    for (const unsigned d : {1, 2})
      size = builder.CreateSelect(builder.CreateICmpEQ(dimension, builder.getInt32(d)),
                                  builder.getInt64(launch.merged_size[d]), size);
    const auto ask = [&](Primitive other) { return call_primitive(builder, other, dimension); };
    const auto position = [&] { return builder.CreateNUWSub(ask(Primitive::GlobalId), ask(Primitive::GlobalOffset)); };
    call.replaceAllUsesWith(*primitive == Primitive::LocalId     ? builder.CreateURem(position(), size)
                            : *primitive == Primitive::GroupId   ? builder.CreateUDiv(position(), size)
                            : *primitive == Primitive::NumGroups ? builder.CreateUDiv(ask(Primitive::GlobalSize), size)
                                                                 : size);
    call.eraseFromParent();
  }
}

void specialise_work_items(Function& kernel, const protocol::LaunchClass& launch, uint32_t sub_group_size) {
  for (Instruction& instruction : make_early_inc_range(instructions(kernel))) {
    const auto primitive = called_primitive(instruction);
    if (!primitive) continue;
    std::pair<uint64_t, uint64_t> range;
    if (is_per_dimension(*primitive)) {
      const auto* dimension = dyn_cast<ConstantInt>(instruction.getOperand(0));
      if (!dimension || dimension->uge(3)) continue;
      range = bounds(*primitive, dimension->getZExtValue(), launch);
    } else if (*primitive == Primitive::WorkDim) {
      range = {launch.dimensions ? launch.dimensions : 1, launch.dimensions ? launch.dimensions : 3};
    } else if (*primitive == Primitive::SubGroupMaxSize) {
      range = {sub_group_size, sub_group_size};
    } else if (*primitive == Primitive::SubGroupLane) {
      range = {0, sub_group_size - 1};
    } else {
      continue;
    }
    const unsigned bits = instruction.getType()->getIntegerBitWidth();
    if (range.first != range.second) {
      cast<CallInst>(instruction).addRangeRetAttr({APInt(bits, range.first), APInt(bits, range.second + 1)});
      continue;
    }
    instruction.replaceAllUsesWith(ConstantInt::get(instruction.getType(), range.first));
    instruction.eraseFromParent();
  }
}

}  // namespace heddle::compiler
