// Function bodies: blocks, branches, calls and phis. One SPIR-V block is one LLVM block.
#include <llvm/IR/CFG.h>

#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

Value* call_function(Translator& t, const Instruction& in) {
  auto* callee = cast<llvm::Function>(t.value(in[0]));
  llvm::SmallVector<Value*> arguments;
  for (const Id argument : in.from(1)) arguments.push_back(t.value(argument));
  if (const std::string name = intrinsic_of(t.binary(), in[0]); !name.empty()) {
    if (Value* result = call_intrinsic(t, name, t.type(in.type), arguments)) return result;
    if (is_import(t.binary(), in[0])) return t.reject("the intrinsic " + name + " is not supported", t.type(in.type));
  }
  if (!llvm::equal(callee->getFunctionType()->params(), arguments,
                   [](const Type* type, const Value* argument) { return type == argument->getType(); }))
    return t.invalid("a call differs from its function's type", t.type(in.type));
  llvm::CallInst* call = t.CreateCall(callee, arguments);
  call->setCallingConv(callee->getCallingConv());
  call->setAttributes(callee->getAttributes());
  return call;
}

Value* branch_by_value(Translator& t, const Instruction& in) {
  Value* selector = t.value(in[0]);
  const unsigned bits = selector->getType()->getIntegerBitWidth(), words = llvm::divideCeil(bits, 32);
  llvm::SwitchInst* result = t.CreateSwitch(selector, t.block(in[1]));
  for (size_t i = 2; i + words < in.operands.size(); i += words + 1) {
    llvm::APInt literal(32 * words, 0);
    for (unsigned word = 0; word < words; word++) literal.insertBits(in[i + word], 32 * word, 32);
    result->addCase(t.getInt(literal.trunc(bits)), t.block(in[i + words]));
  }
  return result;
}

Value* translate_instruction(Translator& t, const Instruction& in) {
  switch (in.opcode) {
  case spv::OpBranch: return t.CreateBr(t.block(in[0]));
  case spv::OpBranchConditional: return t.CreateCondBr(t.value(in[0]), t.block(in[1]), t.block(in[2]));
  case spv::OpSwitch: return branch_by_value(t, in);
  case spv::OpReturn: return t.CreateRetVoid();
  case spv::OpReturnValue: return t.CreateRet(t.value(in[0]));
  case spv::OpUnreachable: return t.CreateUnreachable();
  case spv::OpPhi: return t.CreatePHI(t.type(in.type), in.operands.size() / 2);
  case spv::OpFunctionCall: return call_function(t, in);
  case spv::OpUndef: return llvm::UndefValue::get(t.type(in.type));
  case spv::OpExpectKHR:
  case spv::OpFPGARegINTEL: return t.value(in[0]);
  default: return translate_operation(t, in);
  }
}

/// SPIR-V lists each predecessor once, and LLVM once for each edge.
void complete_phi(Translator& t, const Instruction& in) {
  auto* phi = cast<llvm::PHINode>(t.value(in.result));
  llvm::SmallDenseMap<llvm::BasicBlock*, Id> incoming;
  for (size_t i = 0; i + 1 < in.operands.size(); i += 2) incoming[t.block(in[i + 1])] = in[i];
  for (llvm::BasicBlock* predecessor : llvm::predecessors(phi->getParent())) {
    Value* value = t.value(incoming.lookup(predecessor));
    if (value->getType() != phi->getType()) value = t.invalid("an OpPhi mixes types", phi->getType());
    phi->addIncoming(value, predecessor);
  }
}

/// What is known of a pointer holds for those made from it.
void derive_pointer(Translator& t, const Instruction& in) {
  if (in.opcode == spv::OpLoad || t.binary().definition(in.type).opcode != spv::OpTypePointer) return;
  const bool merges = in.opcode == spv::OpPhi || in.opcode == spv::OpSelect;
  for (const Id source : merges ? in.operands : in.operands.take_front(in.opcode == spv::OpVariable ? 0 : 1)) {
    if (t.binary().type_of(source).opcode != spv::OpTypePointer) continue;
    if (t.unaligned.contains(source)) t.unaligned.insert(in.result);
    if (t.is_volatile(source)) t.volatiles.insert(in.result);
  }
}

}  // namespace

Value* reject_opcode(Translator& t, const Instruction& in) {
  return t.reject(name_of("Op", in.opcode) + " is not supported", in.type ? t.type(in.type) : nullptr);
}

Value* translate_operation(Translator& t, const Instruction& in) {
  for (const auto translate : {translate_memory, translate_arithmetic, translate_conversion, translate_composite,
                               translate_extended, translate_synchronisation, translate_group,
                               translate_intel_sub_group, translate_image, translate_pipe, translate_enqueue})
    if (Value* result = translate(t, in)) return result;
  return reject_opcode(t, in);
}

void translate_function(Translator& t, llvm::ArrayRef<Instruction> body) {
  auto* function = cast<llvm::Function>(t.value(body.front().result));
  body = body.drop_back().drop_until([](const Instruction& in) { return in.opcode == spv::OpLabel; });
  if (body.empty()) return;
  for (const Instruction& in : body)
    if (in.opcode == spv::OpLabel) t.define(in.result, llvm::BasicBlock::Create(t.getContext(), "", function));
  t.enter(*function, function->front());
  for (const Instruction& in : body) {
    if (in.opcode == spv::OpLabel) {
      t.SetInsertPoint(t.block(in.result));
    } else if (t.GetInsertBlock()->getTerminator()) {
      t.invalid(name_of("Op", in.opcode) + " is in no block");
    } else if (Value* result = check_operands(t, in) ? translate_instruction(t, in) : nullptr; result && in.result) {
      if (result->getType() != t.type(in.type)) t.invalid("%" + llvm::Twine(in.result) + " has the wrong type");
      t.define(in.result, result);
      derive_pointer(t, in);
    }
    if (!t.problem().empty()) return;
  }
  for (const Instruction& in : body)
    if (in.opcode == spv::OpPhi) complete_phi(t, in);
  t.leave();
}

}  // namespace heddle::compiler::spirv
