// What work-items do together: atomics, barriers and the collectives of groups and sub-groups.
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

/// Maps SPIR-V's enumerators to OpenCL C's. They need not be constants.
Operand memory_scope(Translator& t, Id id) {
  constexpr uint32_t kScopes = 0x04123;  // A digit each, from the right: all devices, device, group, sub-group, item.
  Value* digit = t.CreateAnd(t.CreateShl(t.value(id), 2), 31);
  return {t.CreateAnd(t.CreateLShr(t.getInt32(kScopes), digit), 15), "12memory_scope"};
}

Operand memory_order(Translator& t, Id semantics) {
  Value* order = t.getInt32(0);
  for (const auto [mask, value] : {std::pair{spv::MemorySemanticsAcquireMask, 2},
                                   {spv::MemorySemanticsReleaseMask, 3},
                                   {spv::MemorySemanticsAcquireReleaseMask, 4},
                                   {spv::MemorySemanticsSequentiallyConsistentMask, 5}})
    order = t.CreateSelect(t.CreateIsNotNull(t.CreateAnd(t.value(semantics), mask)), t.getInt32(value), order);
  return {order, "12memory_order"};
}

Operand fence_flags(Translator& t, Id semantics) {
  Value* local_and_global = t.CreateAnd(t.CreateLShr(t.value(semantics), 8), 3);
  return t.operand(t.CreateOr(local_and_global, t.CreateAnd(t.CreateLShr(t.value(semantics), 9), 4)), Sign::Unsigned);
}

/// The operands start with a pointer, a scope and semantics.
Value* atomic(Translator& t, const Instruction& in, const char* name, Value* operand, Sign sign = Sign::Signed) {
  llvm::SmallVector<Operand> arguments{t.operand(in[0], sign)};
  Type* type = operand ? operand->getType() : in.type ? t.type(in.type) : t.getInt32Ty();
  if (type->isVectorTy() || type->getScalarSizeInBits() == 0)
    return t.reject(name_of("Op", in.opcode) + " is supported only on scalar numbers",
                    in.type ? t.type(in.type) : nullptr);
  if (operand) arguments.push_back(t.operand(operand, sign));
  arguments.append({memory_order(t, in[2]), memory_scope(t, in[1])});
  return t.builtin(llvm::Twine("atomic_") + name + "_explicit", in.type ? t.type(in.type) : t.getVoidTy(), arguments);
}

Value* compare_exchange(Translator& t, const Instruction& in) {
  const Operand desired = t.operand(in[4]);
  Value* expected = t.temporary(t.type(in.type));
  t.CreateStore(t.value(in[5]), expected);
  t.builtin("atomic_compare_exchange_strong_explicit", t.getInt1Ty(),
            {t.operand(in[0]),
             {expected, "P" + desired.mangled},
             desired,
             memory_order(t, in[2]),
             memory_order(t, in[3]),
             memory_scope(t, in[1])});
  return t.CreateLoad(t.type(in.type), expected);
}

/// The first operand is an execution scope.
std::string group_prefix(Translator& t, const Instruction& in) {
  const uint64_t scope = t.number(in[0]);
  // Clang's back end repeats the memory scope of `work_group_barrier` here.
  if (in.opcode == spv::OpControlBarrier && scope <= spv::ScopeDevice && scope == t.number(in[1])) return "work_group_";
  if (scope != spv::ScopeWorkgroup && scope != spv::ScopeSubgroup)
    t.reject("a collective's scope is not a group or a sub-group");
  return scope == spv::ScopeWorkgroup ? "work_group_" : "sub_group_";
}

Operand as_unsigned(Translator& t, Id id, unsigned bits = 32) {
  Value* value = t.value(id);
  if (!value->getType()->isIntegerTy()) value = t.reject("%" + llvm::Twine(id) + " is not an integer");
  return t.operand(t.CreateZExtOrTrunc(value, t.getIntNTy(bits)), Sign::Unsigned);
}

/// OpenCL C has most collectives only for scalars.
Value* by_lane(Translator& t, const std::string& name, Id value, llvm::ArrayRef<Operand> more,
               Sign sign = Sign::Signed) {
  Type* type = t.value(value)->getType();
  if (type->getScalarSizeInBits() == 0) return t.reject(name + " takes only numbers", type);
  return t.by_lane(type, [&](unsigned i) {
    llvm::SmallVector<Operand> arguments{t.operand(t.lane(t.value(value), i), sign)};
    llvm::append_range(arguments, more);
    return t.builtin(name, type->getScalarType(), arguments);
  });
}

struct Reduction {
  spv::Op opcode;
  const char* name;
  Sign sign = Sign::Signed;
};

constexpr Reduction kUniformReductions[] = {
    {spv::OpGroupIAdd, "add"},
    {spv::OpGroupFAdd, "add"},
    {spv::OpGroupFMin, "min"},
    {spv::OpGroupSMin, "min"},
    {spv::OpGroupFMax, "max"},
    {spv::OpGroupSMax, "max"},
    {spv::OpGroupUMin, "min", Sign::Unsigned},
    {spv::OpGroupUMax, "max", Sign::Unsigned},
    {spv::OpGroupIMulKHR, "mul"},
    {spv::OpGroupFMulKHR, "mul"},
    {spv::OpGroupBitwiseAndKHR, "and"},
    {spv::OpGroupBitwiseOrKHR, "or"},
    {spv::OpGroupBitwiseXorKHR, "xor"},
    {spv::OpGroupLogicalAndKHR, "logical_and"},
    {spv::OpGroupLogicalOrKHR, "logical_or"},
    {spv::OpGroupLogicalXorKHR, "logical_xor"},
};

constexpr Reduction kNonUniformReductions[] = {
    {spv::OpGroupNonUniformIAdd, "add"},
    {spv::OpGroupNonUniformFAdd, "add"},
    {spv::OpGroupNonUniformIMul, "mul"},
    {spv::OpGroupNonUniformFMul, "mul"},
    {spv::OpGroupNonUniformSMin, "min"},
    {spv::OpGroupNonUniformFMin, "min"},
    {spv::OpGroupNonUniformSMax, "max"},
    {spv::OpGroupNonUniformFMax, "max"},
    {spv::OpGroupNonUniformUMin, "min", Sign::Unsigned},
    {spv::OpGroupNonUniformUMax, "max", Sign::Unsigned},
    {spv::OpGroupNonUniformBitwiseAnd, "and"},
    {spv::OpGroupNonUniformBitwiseOr, "or"},
    {spv::OpGroupNonUniformBitwiseXor, "xor"},
    {spv::OpGroupNonUniformLogicalAnd, "logical_and"},
    {spv::OpGroupNonUniformLogicalOr, "logical_or"},
    {spv::OpGroupNonUniformLogicalXor, "logical_xor"},
};

Value* reduce(Translator& t, const Instruction& in, const Reduction& reduction, const char* infix) {
  const std::string prefix = group_prefix(t, in);
  if (in[1] == spv::GroupOperationClusteredReduce)
    return by_lane(t, prefix + "clustered_reduce_" + reduction.name, in[2], as_unsigned(t, in[3]), reduction.sign);
  if (in[1] > spv::GroupOperationExclusiveScan) return reject_opcode(t, in);
  const char* operation = std::array{"reduce_", "scan_inclusive_", "scan_exclusive_"}[in[1]];
  return by_lane(t, prefix + infix + operation + reduction.name, in[2], {}, reduction.sign);
}

Value* broadcast(Translator& t, const Instruction& in) {
  const std::string name = group_prefix(t, in) + "broadcast";
  if (t.number(in[0]) == spv::ScopeSubgroup) return by_lane(t, name, in[1], as_unsigned(t, in[2]));
  Value* id = t.value(in[2]);
  if (!id->getType()->isIntOrIntVectorTy() || lanes_of(id->getType()) > 3) return reject_opcode(t, in);
  llvm::SmallVector<Operand> coordinates;
  for (unsigned i = 0; i < lanes_of(id->getType()); i++)
    coordinates.push_back(t.operand(t.CreateZExtOrTrunc(t.lane(id, i), t.size_type()), Sign::Unsigned));
  return by_lane(t, name, in[1], coordinates);
}

Value* all_equal(Translator& t, const Instruction& in) {
  Value* value = t.value(in[1]);
  Value* result = t.getTrue();
  for (unsigned i = 0; i < lanes_of(value->getType()); i++)
    result = t.CreateAnd(
        result, t.builtin(group_prefix(t, in) + "non_uniform_all_equal", t.getInt1Ty(), t.operand(t.lane(value, i))));
  return result;
}

}  // namespace

Value* translate_synchronisation(Translator& t, const Instruction& in) {
  const auto value = [&] { return t.value(in[3]); };
  switch (in.opcode) {
  case spv::OpAtomicLoad: return atomic(t, in, "load", nullptr);
  case spv::OpAtomicStore: return atomic(t, in, "store", value());
  case spv::OpAtomicExchange: return atomic(t, in, "exchange", value());
  case spv::OpAtomicCompareExchange:
  case spv::OpAtomicCompareExchangeWeak: return compare_exchange(t, in);
  case spv::OpAtomicIIncrement: return atomic(t, in, "fetch_add", llvm::ConstantInt::get(t.type(in.type), 1));
  case spv::OpAtomicIDecrement: return atomic(t, in, "fetch_sub", llvm::ConstantInt::get(t.type(in.type), 1));
  case spv::OpAtomicIAdd:
  case spv::OpAtomicFAddEXT: return atomic(t, in, "fetch_add", value());
  case spv::OpAtomicISub: return atomic(t, in, "fetch_sub", value());
  case spv::OpAtomicSMin:
  case spv::OpAtomicFMinEXT: return atomic(t, in, "fetch_min", value());
  case spv::OpAtomicSMax:
  case spv::OpAtomicFMaxEXT: return atomic(t, in, "fetch_max", value());
  case spv::OpAtomicUMin: return atomic(t, in, "fetch_min", value(), Sign::Unsigned);
  case spv::OpAtomicUMax: return atomic(t, in, "fetch_max", value(), Sign::Unsigned);
  case spv::OpAtomicAnd: return atomic(t, in, "fetch_and", value());
  case spv::OpAtomicOr: return atomic(t, in, "fetch_or", value());
  case spv::OpAtomicXor: return atomic(t, in, "fetch_xor", value());
  case spv::OpAtomicFlagTestAndSet: return atomic(t, in, "flag_test_and_set", nullptr);
  case spv::OpAtomicFlagClear: return atomic(t, in, "flag_clear", nullptr);
  case spv::OpControlBarrierArriveINTEL: return t.nothing();  // The wait is a whole barrier.
  case spv::OpControlBarrierWaitINTEL:
  case spv::OpControlBarrier:
    return t.builtin(group_prefix(t, in) + "barrier", t.getVoidTy(), {fence_flags(t, in[2]), memory_scope(t, in[1])});
  case spv::OpMemoryBarrier:
    return t.builtin("atomic_work_item_fence", t.getVoidTy(),
                     {fence_flags(t, in[1]), memory_order(t, in[1]), memory_scope(t, in[0])});
  default: return nullptr;
  }
}

Value* translate_intel_sub_group(Translator& t, const Instruction& in) {
  const auto shuffle = [&](const char* suffix, size_t values) {
    Type* type = t.type(in.type);
    return t.by_lane(type, [&](unsigned i) {
      llvm::SmallVector<Operand> arguments;
      for (const Id id : in.operands.take_front(values)) arguments.push_back(t.operand(t.lane(t.value(id), i)));
      arguments.push_back(as_unsigned(t, in[values]));
      return t.builtin(llvm::Twine("intel_sub_group_shuffle") + suffix, type->getScalarType(), arguments);
    });
  };
  const auto block = [&](const char* name, size_t operands) {
    llvm::SmallVector<Operand> arguments;
    for (const Id id : in.operands.take_front(operands)) arguments.push_back(t.operand(id));
    Type* data = in.type ? t.type(in.type) : arguments.back().value->getType();
    // Overloads differ by the result too, so the name says its type.
    return t.builtin(name + type_name(data, Sign::Unsigned), in.type ? data : t.getVoidTy(), arguments);
  };
  switch (in.opcode) {
  case spv::OpSubgroupShuffleINTEL: return shuffle("", 1);
  case spv::OpSubgroupShuffleXorINTEL: return shuffle("_xor", 1);
  case spv::OpSubgroupShuffleDownINTEL: return shuffle("_down", 2);
  case spv::OpSubgroupShuffleUpINTEL: return shuffle("_up", 2);
  case spv::OpSubgroupBlockReadINTEL: return block("intel_sub_group_block_read_", 1);
  case spv::OpSubgroupBlockWriteINTEL: return block("intel_sub_group_block_write_", 2);
  case spv::OpSubgroupImageBlockReadINTEL: return block("intel_sub_group_block_read_", 2);
  case spv::OpSubgroupImageBlockWriteINTEL: return block("intel_sub_group_block_write_", 3);
  default: return nullptr;
  }
}

Value* translate_group(Translator& t, const Instruction& in) {
  for (const Reduction& reduction : kUniformReductions)
    if (reduction.opcode == in.opcode) return reduce(t, in, reduction, "");
  for (const Reduction& reduction : kNonUniformReductions)
    if (reduction.opcode == in.opcode) return reduce(t, in, reduction, "non_uniform_");
  const auto call = [&](const char* name, llvm::ArrayRef<Operand> arguments) {
    return t.builtin(group_prefix(t, in) + name, t.type(in.type), arguments);
  };
  const auto count = [&](const char* name, Id ballot) {
    Value* bits = t.builtin(group_prefix(t, in) + name, t.getInt32Ty(), t.operand(ballot, Sign::Unsigned));
    return t.CreateZExtOrTrunc(bits, t.type(in.type));
  };
  const auto move = [&](const char* name) {
    return by_lane(t, group_prefix(t, in) + name, in[1], as_unsigned(t, in[2]));
  };
  switch (in.opcode) {
  case spv::OpGroupAll: return call("all", t.operand(in[1]));
  case spv::OpGroupAny: return call("any", t.operand(in[1]));
  case spv::OpGroupBroadcast: return broadcast(t, in);
  case spv::OpGroupAsyncCopy:
    return t.builtin("async_" + group_prefix(t, in) + "strided_copy", t.getPtrTy(),
                     {t.operand(in[1]), t.operand(in[2]), as_unsigned(t, in[3], t.binary().address_bits()),
                      as_unsigned(t, in[4], t.binary().address_bits()), t.operand(in[5])});
  case spv::OpGroupWaitEvents:
    return t.builtin("wait_group_events", t.getVoidTy(), {t.operand(in[1]), t.operand(in[2])});
  case spv::OpGroupNonUniformElect: return call("elect", {});
  case spv::OpGroupNonUniformAll: return call("non_uniform_all", t.operand(in[1]));
  case spv::OpGroupNonUniformAny: return call("non_uniform_any", t.operand(in[1]));
  case spv::OpGroupNonUniformAllEqual: return all_equal(t, in);
  case spv::OpGroupNonUniformBroadcast: return move("non_uniform_broadcast");
  case spv::OpGroupNonUniformBroadcastFirst: return by_lane(t, group_prefix(t, in) + "broadcast_first", in[1], {});
  case spv::OpGroupNonUniformBallot: return call("ballot", t.operand(in[1]));
  case spv::OpGroupNonUniformInverseBallot: return call("inverse_ballot", t.operand(in[1], Sign::Unsigned));
  case spv::OpGroupNonUniformBallotBitExtract:
    return call("ballot_bit_extract", {t.operand(in[1], Sign::Unsigned), as_unsigned(t, in[2])});
  case spv::OpGroupNonUniformBallotBitCount:
    return count(std::array{"ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan"}[in[1] % 3], in[2]);
  case spv::OpGroupNonUniformBallotFindLSB: return count("ballot_find_lsb", in[1]);
  case spv::OpGroupNonUniformBallotFindMSB: return count("ballot_find_msb", in[1]);
  case spv::OpGroupNonUniformShuffle: return move("shuffle");
  case spv::OpGroupNonUniformShuffleXor: return move("shuffle_xor");
  case spv::OpGroupNonUniformShuffleUp: return move("shuffle_up");
  case spv::OpGroupNonUniformShuffleDown: return move("shuffle_down");
  case spv::OpGroupNonUniformRotateKHR:
    if (in[3] == 0) return move("rotate");
    return by_lane(t, group_prefix(t, in) + "clustered_rotate", in[1], {as_unsigned(t, in[2]), as_unsigned(t, in[3])});
  default: return nullptr;
  }
}

}  // namespace heddle::compiler::spirv
