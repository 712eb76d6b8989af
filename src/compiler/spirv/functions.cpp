// Function bodies: blocks, branches, calls and phis. One SPIR-V block is one LLVM block.
#include <llvm/IR/CFG.h>
#include <spirv-tools/libspirv.h>

#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

Value* call_function(Translator& t, const Instruction& in) {
  auto* callee = cast<llvm::Function>(t.value(in[0]));
  llvm::SmallVector<Value*> arguments;
  for (const Id argument : in.from(1)) arguments.push_back(t.value(argument));
  llvm::CallInst* call = t.CreateCall(callee, arguments);
  call->setCallingConv(callee->getCallingConv());
  call->setAttributes(callee->getAttributes());
  return call;
}

Value* branch_by_value(Translator& t, const Instruction& in) {
  Value* selector = t.value(in[0]);
  const unsigned bits = selector->getType()->getIntegerBitWidth(), words = bits > 32 ? 2 : 1;
  llvm::SwitchInst* result = t.CreateSwitch(selector, t.block(in[1]));
  for (size_t i = 2; i + words < in.operands.size(); i += words + 1) {
    const llvm::APInt literal(64, words == 2 ? uint64_t{in[i + 1]} << 32 | in[i] : in[i]);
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
  case spv::OpExpectKHR: return t.value(in[0]);
  // Hints, which a consumer may ignore.
  case spv::OpNop:
  case spv::OpLine:
  case spv::OpNoLine:
  case spv::OpLoopMerge:
  case spv::OpSelectionMerge:
  case spv::OpLifetimeStart:
  case spv::OpLifetimeStop:
  case spv::OpAssumeTrueKHR: return nullptr;
  default: return translate_operation(t, in);
  }
}

/// SPIR-V lists each predecessor once, and LLVM once for each edge.
void complete_phi(Translator& t, const Instruction& in) {
  auto* phi = cast<llvm::PHINode>(t.value(in.result));
  llvm::SmallDenseMap<llvm::BasicBlock*, Id> incoming;
  for (size_t i = 0; i + 1 < in.operands.size(); i += 2) incoming[t.block(in[i + 1])] = in[i];
  for (llvm::BasicBlock* predecessor : llvm::predecessors(phi->getParent()))
    phi->addIncoming(t.value(incoming.lookup(predecessor)), predecessor);
}

}  // namespace

Value* reject_opcode(Translator& t, const Instruction& in) {
  return t.reject(llvm::Twine("Op") + spvOpcodeString(in.opcode) + " is not supported",
                  in.type ? t.type(in.type) : nullptr);
}

Value* translate_operation(Translator& t, const Instruction& in) {
  for (const auto translate :
       {translate_memory, translate_arithmetic, translate_conversion, translate_composite, translate_extended,
        translate_synchronisation, translate_group, translate_image, translate_pipe, translate_enqueue})
    if (Value* result = translate(t, in)) return result;
  return reject_opcode(t, in);
}

void translate_function(Translator& t, llvm::ArrayRef<Instruction> body) {
  auto* function = cast<llvm::Function>(t.value(body.front().result));
  t.enter(*function);
  body = body.drop_back().drop_until([](const Instruction& in) { return in.opcode == spv::OpLabel; });
  for (const Instruction& in : body)
    if (in.opcode == spv::OpLabel) t.define(in.result, llvm::BasicBlock::Create(t.getContext(), "", function));
  for (const Instruction& in : body) {
    if (in.opcode == spv::OpLabel) {
      t.SetInsertPoint(t.block(in.result));
    } else if (Value* result = translate_instruction(t, in); in.result != 0) {
      if (result->getType() != t.type(in.type)) t.reject("%" + llvm::Twine(in.result) + " has the wrong type");
      t.define(in.result, result);
    }
    if (!t.problem().empty()) return;
  }
  for (const Instruction& in : body)
    if (in.opcode == spv::OpPhi) complete_phi(t, in);
}

}  // namespace heddle::compiler::spirv
