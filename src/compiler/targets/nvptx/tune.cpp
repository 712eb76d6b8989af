#include "compiler/targets/nvptx/tune.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/primitives.h"

namespace heddle::compiler::nvptx {
using namespace llvm;
using namespace PatternMatch;
namespace {

constexpr uint64_t kFullUnrollInstructions = 1500;
constexpr uint64_t kFullUnrollInstructionsWithArrays = 8000;
constexpr uint64_t kMostInstructions = 20'000;
constexpr uint64_t kPartialUnrollInstructions = 60;
constexpr unsigned kPartialUnrollCount = 4;

/// A sum with a constant that is not tiny is zero or a multiple of a normal number.
bool cannot_be_subnormal(Value* value) {
  const APFloat* addend = nullptr;
  return (match(value, m_c_FAdd(m_Value(), m_APFloat(addend))) ||
          match(value, m_Intrinsic<Intrinsic::fma>(m_Value(), m_Value(), m_APFloat(addend)))) &&
         addend->isNormal() && ilogb(*addend) > -60;
}

uint64_t size_of(const Loop& loop) {
  uint64_t size = 0;
  for (const BasicBlock* block : loop.blocks()) size += block->size();
  return size;
}

/// Unrolling such a loop may move the array from memory to registers.
bool indexes_private_array(const Loop& loop) {
  return any_of(loop.blocks(), [](const BasicBlock* block) {
    return any_of(*block, [](const Instruction& instruction) {
      return isa<GetElementPtrInst>(instruction) && isa<AllocaInst>(getUnderlyingObject(&instruction));
    });
  });
}

/// The values that can differ between work-items, as far as data flow shows.
SetVector<const Value*> individual_values(const Function& function) {
  SetVector<const Value*> values;
  for (const Instruction& instruction : instructions(function))
    if (const auto primitive = called_primitive(instruction);
        primitive == Primitive::GlobalId || primitive == Primitive::LocalId)
      values.insert(&instruction);
  for (size_t next = 0; next < values.size(); ++next) values.insert_range(values[next]->users());
  return values;
}

bool has_pragma(const Loop& loop) { return hasUnrollTransformation(&loop) != TM_Unspecified; }

void request(Loop& loop, unsigned count) { addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", count); }

/// LLVM runs the left-over iterations first, which spoils the alignment of the rest, unless some phi of the loop starts
/// at a constant. This adds one that nothing uses.
void prefer_epilogue(Loop& loop) {
  IRBuilder<> builder(&loop.getHeader()->front());
  PHINode* phi = builder.CreatePHI(builder.getInt1Ty(), 2);
  for (BasicBlock* from : predecessors(loop.getHeader())) phi->addIncoming(builder.getInt1(loop.contains(from)), from);
}

/// Marks the innermost loops that `choose` gives a count for, unrolls them, and returns whether there were any.
bool unroll_inner(Function& function, Optimiser& optimiser, function_ref<unsigned(Loop&, ScalarEvolution&)> choose) {
  FunctionAnalysisManager& analyses = optimiser.fresh_analyses();
  const LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  if (loops.empty() || function.getInstructionCount() > kMostInstructions) return false;
  bool any = false;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost() || has_pragma(*loop)) continue;
    const unsigned count = choose(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function));
    if (count != 0) request(*loop, count);
    any |= count != 0;
  }
  if (any)
    optimiser.run(function,
                  "loop-unroll<O1;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>,simplifycfg,sroa<"
                  "modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>");
  return any;
}

}  // namespace

void relax_divisions(Module& module) {
  for (Function& function : module) {
    for (Instruction& division : make_early_inc_range(instructions(function))) {
      if (division.getOpcode() != Instruction::FDiv || !division.getType()->getScalarType()->isFloatTy()) continue;
      const APFloat* divisor = nullptr;
      if (cast<FPMathOperator>(division).getFPAccuracy() < 2.5F) continue;
      if (match(division.getOperand(1), m_APFloat(divisor)) && divisor->getExactInverse(nullptr)) continue;
      IRBuilder<> builder(&division);
      const auto divide = [&](Value* x, Value* y) { return builder.CreateIntrinsic(Intrinsic::nvvm_div_full, {x, y}); };
      Value *x = division.getOperand(0), *y = division.getOperand(1), *result = x;
      if (const auto* vector = dyn_cast<FixedVectorType>(division.getType())) {
        for (unsigned i = 0; i < vector->getNumElements(); ++i)
          result = builder.CreateInsertElement(
              result, divide(builder.CreateExtractElement(x, i), builder.CreateExtractElement(y, i)), i);
      } else {
        result = divide(x, y);
      }
      division.replaceAllUsesWith(result);
      division.eraseFromParent();
    }
  }
}

void skip_subnormal_scaling(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::nvvm_rsqrt_approx_f || !cannot_be_subnormal(call->getOperand(0)))
      continue;
    call->setCalledFunction(
        Intrinsic::getOrInsertDeclaration(function.getParent(), Intrinsic::nvvm_rsqrt_approx_ftz_f));
  }
}

void share_clamps(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* clamp = dyn_cast<MinMaxIntrinsic>(&instruction);
    Value* base = nullptr;
    const APInt *shift = nullptr, *bound = nullptr;
    if (!clamp || !match(clamp->getRHS(), m_APInt(bound))) continue;
    if (clamp->isSigned() ? !match(clamp->getLHS(), m_NSWAddLike(m_Value(base), m_APInt(shift)))
                          : !match(clamp->getLHS(), m_NUWAddLike(m_Value(base), m_APInt(shift))))
      continue;
    bool overflows = false;
    const APInt moved = clamp->isSigned() ? bound->ssub_ov(*shift, overflows) : bound->usub_ov(*shift, overflows);
    if (overflows) continue;
    IRBuilder<> builder(clamp);
    Type* type = clamp->getType();
    Value* inner = builder.CreateBinaryIntrinsic(clamp->getIntrinsicID(), base, ConstantInt::get(type, moved));
    clamp->replaceAllUsesWith(
        builder.CreateAdd(inner, ConstantInt::get(type, *shift), "", !clamp->isSigned(), clamp->isSigned()));
    clamp->eraseFromParent();
  }
}

void unroll_loops(Function& function, Optimiser& optimiser) {
  const auto fully = [](Loop& loop, ScalarEvolution& evolution) {
    const unsigned trips = evolution.getSmallConstantTripCount(&loop);
    const uint64_t most = indexes_private_array(loop) ? kFullUnrollInstructionsWithArrays : kFullUnrollInstructions;
    return trips * size_of(loop) <= most ? trips : 0;
  };
  for (int depth = 0; depth < 3 && unroll_inner(function, optimiser, fully);) ++depth;
  unroll_inner(function, optimiser,
               [individual = individual_values(function)](Loop& loop, ScalarEvolution& evolution) -> unsigned {
                 if (loop.getNumBlocks() > 1 || size_of(loop) > kPartialUnrollInstructions) return 0;
                 if (!evolution.hasLoopInvariantBackedgeTakenCount(&loop)) return kPartialUnrollCount;
                 // A warp would run the longest main part and then the longest remainder.
                 if (individual.contains(loop.getHeader()->getTerminator())) return 0;
                 prefer_epilogue(loop);
                 return kPartialUnrollCount;
               });
}

}  // namespace heddle::compiler::nvptx
