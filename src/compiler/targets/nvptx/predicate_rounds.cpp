#include "compiler/targets/nvptx/predicate_rounds.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionPatternMatch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/targets/gpu/unroll.h"
#include "compiler/targets/nvptx/thread_function.h"

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

constexpr unsigned kRounds = 16;
constexpr unsigned kWideBytes = 16;

/// `count` neighbouring words, or zeros unless `is_active`.
SmallVector<Value*, 4> load_if(IRBuilder<>& builder, Value* is_active, Value* address, unsigned bits, unsigned count) {
  std::string zeros, constraints;
  SmallVector<std::string, 4> results;
  for (unsigned i = 0; i < count; ++i) {
    results.push_back("$" + std::to_string(i));
    zeros += formatv("mov.b{} ${}, 0; ", bits, i);
    constraints += bits == 32 ? "=&r," : "=&l,";
  }
  const std::string text = count == 1 ? formatv("@$2 ld.global.nc.b{} $0, [$1];", bits).str()
                                      : formatv("@${} ld.global.nc.v{}.b{} {{{}}, [${}];", count + 1, count, bits,
                                                join(results, ", "), count)
                                            .str();
  Type* word = builder.getIntNTy(bits);
  Type* type = count == 1 ? word : StructType::get(builder.getContext(), SmallVector<Type*, 4>(count, word));
  CallInst* call =
      builder.CreateCall(InlineAsm::get(FunctionType::get(type, {address->getType(), is_active->getType()}, false),
                                        zeros + text, constraints + "l,b", false),
                         {address, is_active});
  call->setDoesNotAccessMemory();  // Nothing writes it.
  if (count == 1) return {call};
  return to_vector<4>(map_range(seq(count), [&](unsigned i) { return builder.CreateExtractValue(call, i); }));
}

class Rounds {
 public:
  Rounds(Loop& loop, ScalarEvolution& evolution)
      : loop_(loop), block_(*loop.getHeader()), evolution_(evolution), b_(block_.getTerminator()) {}

  void predicate() {
    const SCEV* repeats = evolution_.getBackedgeTakenCount(&loop_);
    SCEVExpander expander(evolution_, "repeats");
    Instruction* entrance = loop_.getLoopPreheader()->getTerminator();
    if (!expander.isSafeToExpandAt(repeats, entrance) || repeats->getType()->getIntegerBitWidth() < 8) return;
    Value* all = expander.expandCodeFor(repeats, repeats->getType(), entrance);

    SmallVector<Instruction*> body;
    for (Instruction& instruction : drop_end(block_)) body.push_back(&instruction);
    PHINode* left = PHINode::Create(all->getType(), 2, "left", block_.begin());
    const auto at_least = [&](unsigned count) {
      return b_.CreateICmpUGE(left, ConstantInt::get(all->getType(), count));
    };
    for (unsigned round = 0; round < kRounds; ++round) is_active_[round] = round == 0 ? b_.getTrue() : at_least(round);

    // Loads from rows go first, since other loads wait for them.
    for (Instruction* instruction : body)
      if (auto* load = dyn_cast<LoadInst>(instruction)) load_row(*load);
    for (unsigned round = 0; round < kRounds; ++round)
      for (Instruction* instruction : body)
        if (!values_[round].contains(instruction)) values_[round][instruction] = copy(*instruction, round);

    for (Instruction* instruction : body) pass_on(*instruction);
    left->addIncoming(all, entrance->getParent());
    left->addIncoming(b_.CreateSub(left, ConstantInt::get(all->getType(), kRounds)), &block_);
    Instruction* branch = block_.getTerminator();
    b_.CreateCondBr(at_least(kRounds), &block_, loop_.getExitBlock());
    branch->eraseFromParent();
  }

 private:
  Value* in_round(Value* value, unsigned round) const { return values_[round].lookup_or(value, value); }

  void load_row(LoadInst& load) {
    using namespace SCEVPatternMatch;
    const unsigned bits = load.getType()->getScalarSizeInBits(), bytes = bits / 8;
    const SCEV* start = nullptr;
    if (!match(evolution_.getSCEV(load.getPointerOperand()),
               m_scev_AffineAddRec(m_SCEV(start), m_scev_SpecificInt(bytes), m_SpecificLoop(&loop_))))
      return;
    const auto* base = dyn_cast<SCEVUnknown>(evolution_.getPointerBase(start));
    const bool is_aligned = base && base->getValue()->getPointerAlignment(load.getDataLayout()) >= kWideBytes &&
                            evolution_.getMinTrailingZeros(evolution_.removePointerBase(start)) >= Log2_32(kWideBytes);
    const unsigned count = is_aligned ? kWideBytes / bytes : 1;
    for (unsigned round = 0; round < kRounds; round += count) {
      Value* address = b_.CreateConstGEP1_64(b_.getInt8Ty(), load.getPointerOperand(), uint64_t{round} * bytes);
      for (const auto [i, word] : enumerate(load_if(b_, is_active_[round], address, bits, count)))
        values_[round + i][&load] = b_.CreateBitCast(word, load.getType());
    }
  }

  Value* copy(Instruction& instruction, unsigned round) {
    if (auto* phi = dyn_cast<PHINode>(&instruction))
      return round == 0 ? phi : in_round(phi->getIncomingValueForBlock(&block_), round - 1);
    if (auto* load = dyn_cast<LoadInst>(&instruction))
      return b_.CreateBitCast(load_if(b_, is_active_[round], in_round(load->getPointerOperand(), round),
                                      load->getType()->getScalarSizeInBits(), 1)[0],
                              load->getType());
    Instruction* twin = b_.Insert(instruction.clone());
    twin->dropPoisonGeneratingAnnotations();
    twin->dropUBImplyingAttrsAndMetadata();
    for (Use& operand : twin->operands()) operand.set(in_round(operand, round));
    return twin;
  }

  /// The next sixteen rounds go on from the last of these, and the code after the loop from the last that was active.
  void pass_on(Instruction& instruction) {
    if (auto* phi = dyn_cast<PHINode>(&instruction))
      phi->setIncomingValueForBlock(&block_, in_round(phi->getIncomingValueForBlock(&block_), kRounds - 1));
    if (all_of(instruction.users(), [&](const User* user) { return loop_.contains(cast<Instruction>(user)); })) return;
    Value* last = in_round(&instruction, 0);
    for (unsigned round = 1; round < kRounds; ++round)
      last = b_.CreateSelect(is_active_[round], in_round(&instruction, round), last);
    instruction.replaceUsesOutsideBlock(last, &block_);
  }

  Loop& loop_;
  BasicBlock& block_;
  ScalarEvolution& evolution_;
  IRBuilder<> b_;
  Value* is_active_[kRounds] = {};
  DenseMap<Value*, Value*> values_[kRounds];
};

}  // namespace

void predicate_rounds(Function& function, Optimiser& optimiser) {
  const auto is_marked = [](const Loop* loop) { return getBooleanLoopAttribute(loop, gpu::kPredicateRounds); };
  if (none_of(optimiser.fresh_analyses().getResult<LoopAnalysis>(function).getLoopsInPreorder(), is_marked)) return;
  optimiser.run(function, "loop-simplify,lcssa");
  FunctionAnalysisManager& analyses = optimiser.fresh_analyses();
  ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  for (Loop* loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    const auto is_elsewhere = [](const Instruction& each) {
      return isa<LoadInst>(each) && getLoadStoreAddressSpace(&each) != kGlobalSpace;
    };
    if (!is_marked(loop) || !gpu::can_predicate_rounds(*loop, evolution) || any_of(*loop->getHeader(), is_elsewhere))
      continue;
    Rounds(*loop, evolution).predicate();
    evolution.forgetAllLoops();
  }
  optimiser.run(function, "adce");
}

}  // namespace heddle::compiler::nvptx
