#include "compiler/frontend/interface.h"

#include <llvm/IR/MDBuilder.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr StringLiteral kPlacements = "heddle.host-variables";
constexpr StringLiteral kWhole = "heddle.member-of", kMemberOffset = "heddle.member-offset";

uint64_t number_in(Attribute attribute) {
  uint64_t value = 0;
  return attribute.getValueAsString().getAsInteger(10, value) ? 0 : value;
}

}  // namespace

void mark_as_member(Argument& argument, unsigned whole, uint64_t offset) {
  argument.addAttr(Attribute::get(argument.getContext(), kWhole, std::to_string(whole)));
  argument.addAttr(Attribute::get(argument.getContext(), kMemberOffset, std::to_string(offset)));
}

void record_placement(GlobalVariable& variable, uint64_t offset) {
  if (!variable.hasAttribute(kHostName)) return;
  MDBuilder builder(variable.getContext());
  const auto number = [&](uint64_t value) {
    return builder.createConstant(ConstantInt::get(Type::getInt64Ty(variable.getContext()), value));
  };
  Metadata* parts[] = {builder.createString(variable.getAttribute(kHostName).getValueAsString()), number(offset),
                       number(variable.getDataLayout().getTypeAllocSize(variable.getValueType()))};
  variable.getParent()->getOrInsertNamedMetadata(kPlacements)->addOperand(MDNode::get(variable.getContext(), parts));
}

void describe_interface(const Module& module, protocol::Module& executable) {
  for (protocol::KernelInfo& info : executable.kernels) {
    const Function& kernel = *module.getFunction(info.name);
    info.required_sub_groups = number_in(kernel.getFnAttribute(kSubGroupCount));
    for (const auto& [index, argument] : enumerate(info.arguments)) {
      const AttributeSet attributes = kernel.getAttributes().getParamAttrs(index);
      argument.most_bytes = number_in(attributes.getAttribute(kMostBytes));
      argument.is_member = attributes.hasAttribute(kWhole);
      if (!argument.is_member) continue;
      argument.whole = number_in(attributes.getAttribute(kWhole));
      argument.member_offset = number_in(attributes.getAttribute(kMemberOffset));
      argument.name =
          "byte " + std::to_string(argument.member_offset) + " of argument " + std::to_string(argument.whole);
    }
  }
  if (const NamedMDNode* placements = module.getNamedMetadata(kPlacements))
    for (const MDNode* node : placements->operands()) {
      const auto number = [&](unsigned i) {
        return mdconst::extract<ConstantInt>(node->getOperand(i))->getZExtValue();
      };
      executable.host_variables.push_back(
          {cast<MDString>(node->getOperand(0))->getString().str(), number(1), number(2)});
    }
}

}  // namespace heddle::compiler
