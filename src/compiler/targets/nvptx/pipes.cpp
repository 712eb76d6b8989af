#include "compiler/targets/nvptx/pipes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/targets/nvptx/thread_function.h"
#include "protocol/gpu_abi.h"

namespace heddle::compiler::nvptx {
using namespace llvm;
using namespace PatternMatch;
namespace {

/// Shorter blocks are ruled by latency and by what surrounds them.
constexpr unsigned kLeastBitOperations = 48;
/// With fewer bit operations than this for each load or store, memory is the limit.
constexpr unsigned kBitOperationsPerAccess = 8;

unsigned words_in(const Value& value) { return divideCeil(value.getType()->getScalarSizeInBits(), 32); }

/// To the left, or 0 for anything else.
unsigned rotation_of(const Value& value) {
  Value* word = nullptr;
  uint64_t count = 0;
  const bool rotates = match(&value, m_FShl(m_Value(word), m_Deferred(word), m_ConstantInt(count)));
  return rotates && (value.getType()->isIntegerTy(32) || value.getType()->isIntegerTy(64)) ? count : 0;
}

/// The assembler adds to a shifted or rotated word for nothing.
bool merges_with_sum(const Value* value) {
  return value->getType()->isIntegerTy(32) && value->hasOneUse() &&
         match(value->user_back(), m_Add(m_Value(), m_Value())) &&
         (rotation_of(*value) != 0 || match(value, m_Shift(m_Value(), m_Constant())));
}

bool is_condition(const Value* value) {
  return isa<ZExtInst, SExtInst>(value) && cast<CastInst>(value)->getSrcTy()->isIntegerTy(1);
}

/// What the instructions of a block ask of each pipe, once its movable sums have moved.
struct Load {
  explicit Load(BasicBlock& block) {
    for (Instruction& instruction : block) {
      const Type* type = instruction.getType();
      const Instruction* user = instruction.hasOneUser() ? instruction.user_back() : nullptr;
      accesses += isa<LoadInst, StoreInst>(instruction);
      if (instruction.getOpcode() == Instruction::Mul || type->isFPOrFPVectorTy()) {
        products += words_in(instruction);
      } else if (instruction.getOpcode() == Instruction::Add) {
        note_sum(instruction, user);
      } else if (instruction.isBitwiseLogicOp()) {
        // Logic on up to three values is one instruction, so only the ends of chains count.
        if (!user || !user->isBitwiseLogicOp()) bit_operations += words_in(instruction);
      } else if (rotation_of(instruction) != 0 || instruction.isShift()) {
        bit_operations += words_in(instruction);
      }
    }
  }

  void note_sum(Instruction& sum, const Instruction* user) {
    if (!sum.getType()->isIntegerTy(32)) {
      ++bit_operations;  // A carry keeps it where it is.
    } else if (none_of(sum.operand_values(), merges_with_sum) && !isa_and_nonnull<GetElementPtrInst>(user)) {
      ++products;
      // The assembler adds a constant in the other pipe by itself, also under a condition.
      if (!isa<Constant>(sum.getOperand(1)) && none_of(sum.operand_values(), is_condition)) sums.push_back(&sum);
    }
  }

  bool is_lopsided() const {
    return bit_operations >= std::max(kLeastBitOperations, kBitOperationsPerAccess * accesses) &&
           3 * bit_operations >= 2 * products;
  }

  unsigned bit_operations = 0, products = 0, accesses = 0;
  SmallVector<Instruction*> sums;
};

Value* load_one(Function& entry) {
  IRBuilder<> builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  return builder.CreateLoad(builder.getInt32Ty(),
                            builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), entry.getArg(gpu::kLaunchParameter),
                                                               offsetof(protocol::GpuLaunch, one)));
}

void move_sum(Instruction& sum, Value* one) {
  Type* word = sum.getType();
  CallInst* product = IRBuilder<>(&sum).CreateCall(InlineAsm::get(FunctionType::get(word, {word, word, word}, false),
                                                                  "mad.lo.u32 $0, $1, $3, $2;", "=r,r,r,r", false),
                                                   {sum.getOperand(0), sum.getOperand(1), one});
  product->setDoesNotAccessMemory();
  sum.replaceAllUsesWith(product);
  sum.eraseFromParent();
}

}  // namespace

void balance_pipes(Function& entry) {
  Value* one = nullptr;
  for (BasicBlock& block : entry) {
    const Load load(block);
    if (!load.is_lopsided() || load.sums.empty()) continue;
    if (!one) one = load_one(entry);
    for (Instruction* sum : load.sums) move_sum(*sum, one);
  }
}

}  // namespace heddle::compiler::nvptx
