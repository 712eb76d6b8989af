// The instructions that function bodies may hold, with the types of their results and operands. LLVM's builder trusts
// its caller, so these are checked first. LLVM's verifier checks the rest.
#include <llvm/ADT/StringExtras.h>

#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

using namespace spv;

/// A rule has a letter for the result, a colon, and a letter for each operand that must be there.
///   i f n b   integers, floats, either, or booleans: one or a vector. In capitals, with as many lanes as the result.
///   k  one integer    w  a 32-bit integer    y  one boolean      p  a pointer     v  any value      x  any result
///   m  an image       s  a sampled image     q  a pipe           l  a label       u  a function     #  a literal
///   =  the result's type     ~  the type of the operand before
///   2  a struct of two members of the first operand's type       -  no result
///   .  the letter before stands for all the remaining operands, if any
struct Rule {
  const char* types;
  std::initializer_list<Op> opcodes;
};

// clang-format off
const Rule kRules[] = {
    {"i:==", {OpIAdd, OpISub, OpIMul, OpUDiv, OpSDiv, OpUMod, OpSRem, OpSMod, OpBitwiseAnd, OpBitwiseOr, OpBitwiseXor,
              OpLogicalAnd, OpLogicalOr}},
    {"i:=I", {OpShiftLeftLogical, OpShiftRightLogical, OpShiftRightArithmetic}},
    {"i:=", {OpSNegate, OpNot, OpLogicalNot, OpBitReverse}},
    {"f:==", {OpFAdd, OpFSub, OpFMul, OpFDiv, OpFRem, OpFMod}},
    {"f:=", {OpFNegate, kOpArithmeticFence, kOpRoundFToTF32}},
    {"f:===", {kOpFma}},
    {"f:=f", {OpVectorTimesScalar}},
    {"f:f~", {OpDot}},
    {"2:i~", {OpIAddCarry, OpISubBorrow, OpUMulExtended, OpSMulExtended}},
    {"b:I~", {OpIEqual, OpINotEqual, OpLogicalEqual, OpLogicalNotEqual, OpUGreaterThan, OpSGreaterThan,
              OpUGreaterThanEqual, OpSGreaterThanEqual, OpULessThan, OpSLessThan, OpULessThanEqual, OpSLessThanEqual}},
    {"b:F~", {OpFOrdEqual, OpFUnordEqual, OpFOrdNotEqual, OpFUnordNotEqual, OpFOrdLessThan, OpFUnordLessThan,
              OpFOrdGreaterThan, OpFUnordGreaterThan, OpFOrdLessThanEqual, OpFUnordLessThanEqual,
              OpFOrdGreaterThanEqual, OpFUnordGreaterThanEqual, OpLessOrGreater, OpOrdered, OpUnordered}},
    {"b:F", {OpIsNan, OpIsInf, OpIsFinite, OpIsNormal, OpSignBitSet}},
    {"v:b==", {OpSelect}},
    {"y:i", {OpAny, OpAll}},
    {"i:I", {OpBitCount, OpUConvert, OpSConvert, OpSatConvertSToU, OpSatConvertUToS}},
    {"i:==kk", {OpBitFieldInsert}},
    {"i:=kk", {OpBitFieldSExtract, OpBitFieldUExtract}},
    {"k:i~", {OpSDot, OpUDot, OpSUDot}},
    {"k:i~=", {OpSDotAccSat, OpUDotAccSat, OpSUDotAccSat}},
    {"i:F", {OpConvertFToU, OpConvertFToS, kOpConvertFToBF16}},
    {"f:I", {OpConvertUToF, OpConvertSToF, kOpConvertBF16ToF}},
    {"f:F", {OpFConvert}},
    {"v:v", {OpBitcast, OpCopyLogical, OpCompositeExtract}},
    {"v:=", {OpCopyObject, OpExpectKHR, OpFPGARegINTEL}},
    {"v:v.", {OpCompositeConstruct}},
    {"v:v=", {OpCompositeInsert}},
    {"n:nk", {OpVectorExtractDynamic}},
    {"n:=nk", {OpVectorInsertDynamic}},
    {"n:nn", {OpVectorShuffle}},
    {"x:##", {OpExtInst}},

    {"p:#", {OpVariable}},
    {"p:k", {OpConvertUToPtr, OpVariableLengthArrayINTEL}},
    {"v:", {OpUndef, OpPhi, OpSaveMemoryINTEL}},
    {"v:p", {OpLoad}},
    {"-:pv", {OpStore}},
    {"-:pp", {OpCopyMemory}},
    {"-:ppk", {OpCopyMemorySized}},
    {"p:pk.", {OpAccessChain, OpInBoundsAccessChain}},
    {"p:pkk.", {OpPtrAccessChain, OpInBoundsPtrAccessChain}},
    {"y:p~", {OpPtrEqual, OpPtrNotEqual}},
    {"k:p~", {OpPtrDiff}},
    {"k:p", {OpSizeOf, OpConvertPtrToU, OpGenericPtrMemSemantics}},
    {"p:p", {OpPtrCastToGeneric, OpGenericCastToPtr, OpGenericCastToPtrExplicit, OpPtrCastToCrossWorkgroupINTEL,
             OpCrossWorkgroupCastToPtrINTEL}},

    {"-:l", {OpBranch}},
    {"-:yll", {OpBranchConditional}},
    {"-:kl", {OpSwitch}},
    {"-:", {OpReturn, OpUnreachable}},
    {"-:v", {OpReturnValue, OpRetainEvent, OpReleaseEvent}},
    {"x:uv.", {OpFunctionCall}},

    {"v:pww", {OpAtomicLoad}},
    {"-:pwwv", {OpAtomicStore}},
    {"v:pww=", {OpAtomicExchange}},
    {"v:pwww==", {OpAtomicCompareExchange, OpAtomicCompareExchangeWeak}},
    {"k:pww", {OpAtomicIIncrement, OpAtomicIDecrement, OpAtomicFlagTestAndSet}},
    {"k:pww=", {OpAtomicIAdd, OpAtomicISub, OpAtomicSMin, OpAtomicSMax, OpAtomicUMin, OpAtomicUMax, OpAtomicAnd,
                OpAtomicOr, OpAtomicXor}},
    {"f:pww=", {OpAtomicFAddEXT, OpAtomicFMinEXT, OpAtomicFMaxEXT}},
    {"-:pww", {OpAtomicFlagClear}},
    {"-:www", {OpControlBarrier, OpControlBarrierArriveINTEL, OpControlBarrierWaitINTEL}},
    {"-:ww", {OpMemoryBarrier}},

    {"i:w#=", {OpGroupIAdd, OpGroupSMin, OpGroupSMax, OpGroupUMin, OpGroupUMax, OpGroupIMulKHR, OpGroupBitwiseAndKHR,
               OpGroupBitwiseOrKHR, OpGroupBitwiseXorKHR, OpGroupLogicalAndKHR, OpGroupLogicalOrKHR,
               OpGroupLogicalXorKHR, OpGroupNonUniformIAdd, OpGroupNonUniformIMul, OpGroupNonUniformSMin,
               OpGroupNonUniformSMax, OpGroupNonUniformUMin, OpGroupNonUniformUMax, OpGroupNonUniformBitwiseAnd,
               OpGroupNonUniformBitwiseOr, OpGroupNonUniformBitwiseXor, OpGroupNonUniformLogicalAnd,
               OpGroupNonUniformLogicalOr, OpGroupNonUniformLogicalXor}},
    {"f:w#=", {OpGroupFAdd, OpGroupFMin, OpGroupFMax, OpGroupFMulKHR, OpGroupNonUniformFAdd, OpGroupNonUniformFMul,
               OpGroupNonUniformFMin, OpGroupNonUniformFMax}},
    {"y:wy", {OpGroupAll, OpGroupAny, OpGroupNonUniformAll, OpGroupNonUniformAny}},
    {"n:w=i", {OpGroupBroadcast}},
    {"v:wppkkv", {OpGroupAsyncCopy}},
    {"-:wwp", {OpGroupWaitEvents}},
    {"y:w", {OpGroupNonUniformElect}},
    {"y:wn", {OpGroupNonUniformAllEqual, OpGroupNonUniformInverseBallot}},
    {"n:w=", {OpGroupNonUniformBroadcastFirst}},
    {"n:w=k", {OpGroupNonUniformBroadcast, OpGroupNonUniformShuffle, OpGroupNonUniformShuffleXor,
               OpGroupNonUniformShuffleUp, OpGroupNonUniformShuffleDown, OpGroupNonUniformRotateKHR}},
    {"i:wy", {OpGroupNonUniformBallot}},
    {"y:wik", {OpGroupNonUniformBallotBitExtract}},
    {"k:w#i", {OpGroupNonUniformBallotBitCount}},
    {"k:wi", {OpGroupNonUniformBallotFindLSB, OpGroupNonUniformBallotFindMSB}},
    {"n:=k", {OpSubgroupShuffleINTEL, OpSubgroupShuffleXorINTEL}},
    {"n:==k", {OpSubgroupShuffleDownINTEL, OpSubgroupShuffleUpINTEL}},
    {"n:p", {OpSubgroupBlockReadINTEL}},
    {"-:pn", {OpSubgroupBlockWriteINTEL}},
    {"i:mi", {OpSubgroupImageBlockReadINTEL}},
    {"-:mii", {OpSubgroupImageBlockWriteINTEL}},

    {"s:mw", {OpSampledImage}},
    {"m:s", {OpImage}},
    {"n:sn", {OpImageSampleExplicitLod}},
    {"n:mn", {OpImageRead}},
    {"-:mnn", {OpImageWrite}},
    {"i:m", {OpImageQuerySize, OpImageQuerySizeLod}},
    {"k:m", {OpImageQueryFormat, OpImageQueryOrder}},

    {"w:qpww", {OpReadPipe, OpWritePipe}},
    {"w:qvwpww", {OpReservedReadPipe, OpReservedWritePipe}},
    {"v:qwww", {OpReserveReadPipePackets, OpReserveWritePipePackets}},
    {"-:qvww", {OpCommitReadPipe, OpCommitWritePipe}},
    {"v:wqwww", {OpGroupReserveReadPipePackets, OpGroupReserveWritePipePackets}},
    {"-:wqvww", {OpGroupCommitReadPipe, OpGroupCommitWritePipe}},
    {"w:qww", {OpGetNumPipePackets, OpGetMaxPipePackets}},
    {"y:v", {OpIsValidReserveId, OpIsValidEvent}},

    {"v:v~~", {OpBuildNDRange}},
    {"w:vwvwvvuvkkv.", {OpEnqueueKernel}},
    {"w:vwvv", {OpEnqueueMarker}},
    {"v:", {OpGetDefaultQueue, OpCreateUserEvent}},
    {"-:vw", {OpSetUserEventStatus}},
    {"-:vwp", {OpCaptureEventProfilingInfo}},
    {"w:uv", {OpGetKernelWorkGroupSize, OpGetKernelPreferredWorkGroupSizeMultiple}},
    {"w:vuv", {OpGetKernelNDrangeSubGroupCount, OpGetKernelNDrangeMaxSubGroupSize}},
};
// clang-format on

llvm::StringRef rule_of(Op opcode) {
  static const auto rules = [] {
    llvm::DenseMap<uint64_t, llvm::StringRef> all;
    for (const Rule& rule : kRules)
      for (const Op each : rule.opcodes) all[each] = rule.types;
    return all;
  }();
  return rules.lookup(opcode);
}

/// `declared` is the SPIR-V type that `type` came from.
bool is_kind(char letter, Type* type, const Instruction& declared) {
  switch (letter) {
  case 'i': return type->isIntOrIntVectorTy();
  case 'f': return type->isFPOrFPVectorTy();
  case 'n': return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy();
  case 'b': return type->isIntOrIntVectorTy(1);
  case 'k': return type->isIntegerTy();
  case 'w': return type->isIntegerTy(32);
  case 'y': return type->isIntegerTy(1);
  case 'p': return declared.opcode == OpTypePointer;
  case 'm': return declared.opcode == OpTypeImage;
  case 's': return declared.opcode == OpTypeSampledImage;
  case 'q': return declared.opcode == OpTypePipe;
  case 'x': return type->isSized() || type->isVoidTy();
  default: return type->isSized();
  }
}

bool operand_fits(Translator& t, const Instruction& in, size_t index, char letter) {
  if (index >= in.operands.size()) return false;
  if (letter == '#') return true;
  const Instruction& definition = t.binary().definition(in[index]);
  if (letter == 'l' || letter == 'u') return definition.opcode == (letter == 'l' ? OpLabel : OpFunction);
  if (definition.type == 0 || definition.opcode == OpFunction) return false;
  Type* type = t.type(definition.type);
  if (letter == '=') return type == t.type(in.type);
  if (letter == '~') return type == t.type(t.binary().definition(in[index - 1]).type);
  if (llvm::isUpper(letter) && lanes_of(type) != lanes_of(t.type(in.type))) return false;
  return is_kind(llvm::toLower(letter), type, t.binary().definition(definition.type));
}

bool result_fits(Translator& t, const Instruction& in, char letter) {
  if (letter == '-' || in.type == 0) return (letter == '-') == (in.type == 0);
  if (letter != '2') return is_kind(letter, t.type(in.type), t.binary().definition(in.type));
  const auto* pair = dyn_cast<llvm::StructType>(t.type(in.type));
  Type* member = t.value(in[0])->getType();
  return pair && pair->elements() == llvm::ArrayRef{member, member};
}

}  // namespace

bool is_operation(Op opcode) { return !rule_of(opcode).empty(); }

bool check_operands(Translator& t, const Instruction& in) {
  const auto refuse = [&](const llvm::Twine& part) {
    t.invalid(part + " of " + name_of("Op", in.opcode) + " is missing or has the wrong type");
    return false;
  };
  const llvm::StringRef rule = rule_of(in.opcode);
  if (rule.empty()) return refuse("the place");
  if (!result_fits(t, in, rule[0])) return refuse("the result");
  llvm::StringRef letters = rule.drop_front(2);
  const bool repeats = letters.consume_back(".");
  const size_t count = repeats ? std::max(letters.size() - 1, in.operands.size()) : letters.size();
  for (size_t i = 0; i < count; i++)
    if (!operand_fits(t, in, i, letters[std::min(i, letters.size() - 1)]))
      return refuse("operand " + llvm::Twine(i + 1));
  return t.problem().empty();
}

}  // namespace heddle::compiler::spirv
