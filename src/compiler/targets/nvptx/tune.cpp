#include "compiler/targets/nvptx/tune.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <bit>

#include "compiler/primitives.h"
#include "compiler/vectorize/steps.h"

namespace heddle::compiler::nvptx {
using namespace llvm;
using namespace PatternMatch;
namespace {

constexpr uint64_t kFullUnrollInstructions = 1500;
constexpr uint64_t kFullUnrollInstructionsWithArrays = 8000;
constexpr uint64_t kMostInstructions = 20'000;
constexpr uint64_t kPartialUnrollInstructions = 60;
constexpr unsigned kPartialUnrollCount = 4;
constexpr unsigned kMostUncertainTrips = 16;
constexpr unsigned kLongLoopTrips = 64;
constexpr unsigned kWidestLoadBytes = 16;

/// A sum with a constant that is not tiny is zero or a multiple of a normal number.
bool cannot_be_subnormal(Value* value) {
  const APFloat* addend = nullptr;
  return (match(value, m_c_FAdd(m_Value(), m_APFloat(addend))) ||
          match(value, m_Intrinsic<Intrinsic::fma>(m_Value(), m_Value(), m_APFloat(addend)))) &&
         addend->isNormal() && ilogb(*addend) > -60;
}

Value* lane_of(IRBuilder<>& builder, Value* value, unsigned lane) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, lane) : value;
}

/// One lane of `integers` plus `base`, whose low half is zero. For a byte of a word, that is one instruction.
Value* add_to_base(IRBuilder<>& builder, Value* integers, unsigned lane, bool is_signed, uint32_t base) {
  const auto insert_byte = [&](Value* word, uint64_t byte) {
    return builder.CreateIntrinsic(Intrinsic::nvvm_prmt,
                                   {word, builder.getInt32(base), builder.getInt32(0x7650 + byte)});
  };
  if (!is_signed && integers->getType() == FixedVectorType::get(builder.getInt8Ty(), 4))
    return insert_byte(builder.CreateBitCast(integers, builder.getInt32Ty()), lane);
  Value* words = nullptr;
  Constant* shifts = nullptr;
  if (match(integers, m_And(m_LShr(m_Value(words), m_ImmConstant(shifts)), m_SpecificInt(0xff))) &&
      words->getType()->isIntOrIntVectorTy(32)) {
    const auto* shift = dyn_cast<ConstantInt>(lane_of(builder, shifts, lane));
    if (shift && shift->getZExtValue() % 8 == 0)
      return insert_byte(lane_of(builder, words, lane), shift->getZExtValue() / 8 % 4);
  }
  Value* integer = builder.CreateIntCast(lane_of(builder, integers, lane), builder.getInt32Ty(), is_signed);
  return builder.CreateAdd(integer, builder.getInt32(base));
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

/// If each work-item reads along a row of its own, the size of the smallest element, and otherwise 0. Each such load
/// touches a cache line for every thread, so few wide ones are far cheaper.
uint64_t walked_element_bytes(const Loop& loop, ScalarEvolution& evolution, Steps& steps) {
  uint64_t smallest = 0;
  for (Instruction& instruction : *loop.getHeader()) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (!load || steps.of(load->getPointerOperand()) < kWidestLoadBytes) continue;
    const uint64_t size = load->getDataLayout().getTypeStoreSize(load->getType());
    const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load->getPointerOperand()));
    if (walk && walk->getLoop() == &loop && isPowerOf2_64(size) &&
        walk->getStepRecurrence(evolution) == evolution.getConstant(APInt(64, size)))
      smallest = smallest ? std::min(smallest, size) : size;
  }
  return smallest;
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

void convert_narrow_integers_by_sums(Function& function) {
  constexpr float kBase = 0x1.8p23F;
  for (Instruction& conversion : make_early_inc_range(instructions(function))) {
    if (!isa<UIToFPInst, SIToFPInst>(conversion) || !conversion.getType()->getScalarType()->isFloatTy()) continue;
    Value* integers = conversion.getOperand(0);
    const bool is_signed = isa<SIToFPInst>(conversion);
    const DataLayout& layout = function.getDataLayout();
    const unsigned bits = is_signed ? ComputeMaxSignificantBits(integers, layout)
                                    : computeKnownBits(integers, layout).countMaxActiveBits();
    if (bits == 1 || (bits != 8 && bits != 16 && integers->getType()->getScalarSizeInBits() > 16)) continue;
    IRBuilder<> builder(&conversion);
    const auto* vector = dyn_cast<FixedVectorType>(conversion.getType());
    Value* result = PoisonValue::get(conversion.getType());
    for (unsigned lane = 0; lane < (vector ? vector->getNumElements() : 1); ++lane) {
      Value* sum = add_to_base(builder, integers, lane, is_signed, std::bit_cast<uint32_t>(kBase));
      Value* real = builder.CreateFSub(builder.CreateBitCast(sum, builder.getFloatTy()),
                                       ConstantFP::get(builder.getFloatTy(), kBase));
      result = vector ? builder.CreateInsertElement(result, real, lane) : real;
    }
    conversion.replaceAllUsesWith(result);
    conversion.eraseFromParent();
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
void unroll_loops(Function& function, bool few_threads, Optimiser& optimiser) {
  const auto fully = [](Loop& loop, ScalarEvolution& evolution) -> unsigned {
    const bool has_arrays = indexes_private_array(loop);
    unsigned trips = evolution.getSmallConstantTripCount(&loop);
    if (const unsigned most = evolution.getSmallConstantMaxTripCount(&loop); has_arrays && most <= kMostUncertainTrips)
      trips = most;
    return trips * size_of(loop) <= (has_arrays ? kFullUnrollInstructionsWithArrays : kFullUnrollInstructions) ? trips
                                                                                                               : 0;
  };
  for (int depth = 0; depth < 3 && unroll_inner(function, optimiser, fully);) ++depth;

  const SetVector<const Value*> individual = individual_values(function);
  Steps steps(0);
  unroll_inner(function, optimiser, [&](Loop& loop, ScalarEvolution& evolution) -> unsigned {
    if (loop.getNumBlocks() > 1 || size_of(loop) > kPartialUnrollInstructions) return 0;
    if (!evolution.hasLoopInvariantBackedgeTakenCount(&loop)) return kPartialUnrollCount;
    const uint64_t element = walked_element_bytes(loop, evolution, steps);
    // A warp would run the longest main part and then the longest remainder.
    if (individual.contains(loop.getHeader()->getTerminator()) && element != 1) return 0;
    prefer_epilogue(loop);
    unsigned count =
        element == 0 ? kPartialUnrollCount : std::max<unsigned>(kPartialUnrollCount, kWidestLoadBytes / element);
    // With few threads, only a thread's own loads can overlap.
    const unsigned trips = evolution.getSmallConstantTripCount(&loop);
    const unsigned most = !few_threads ? 0 : trips >= kLongLoopTrips && element == 0 ? 16 : 8;
    while (2 * count <= most && 2 * count * size_of(loop) <= kPartialUnrollCount * kPartialUnrollInstructions)
      count *= 2;
    return count;
  });
}

}  // namespace heddle::compiler::nvptx
