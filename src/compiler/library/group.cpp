// Sub-group and work-group functions, on top of the ballot, shuffle and barrier primitives.
#include "compiler/library/group.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>

#include <cmath>

#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

constexpr unsigned kMaxSubGroupSize = 32;

Value* lane_id(Body& b) { return b.primitive(Primitive::SubGroupLane); }
Value* max_size(Body& b) { return b.primitive(Primitive::SubGroupMaxSize); }
Value* ballot(Body& b, Value* test) {
  return b.primitive(Primitive::SubGroupBallot, {b.CreateZExt(test, b.getInt32Ty())});
}
Value* active_lanes(Body& b) { return ballot(b, b.getTrue()); }
Value* predicate(Body& b) { return b.CreateIsNotNull(b.argument(0)); }
Value* as_result(Body& b, Value* condition) { return b.CreateZExt(condition, b.result_type()); }
Value* lowest_bit(Body& b, Value* mask) { return b.intrinsic(Intrinsic::cttz, {mask, b.getFalse()}); }

/// -1 if there is none.
Value* highest_bit(Body& b, Value* mask) {
  return b.CreateSub(b.getInt32(31), b.intrinsic(Intrinsic::ctlz, {mask, b.getFalse()}));
}

/// A mask of `count` lanes, from 1 to 32.
Value* first_lanes(Body& b, Value* count) { return b.CreateLShr(b.getInt32(-1), b.CreateAnd(b.CreateNeg(count), 31)); }
Value* this_lane(Body& b) { return b.CreateShl(b.getInt32(1), lane_id(b)); }
Value* lanes_before(Body& b) { return b.CreateSub(this_lane(b), b.getInt32(1)); }
Value* lanes_through(Body& b) { return b.CreateSub(b.CreateShl(b.getInt32(2), lane_id(b)), b.getInt32(1)); }

Value* lanes_outside(Body& b, Value* mask) {
  Value* others = b.CreateNot(mask);
  return b.CreateAnd(others, first_lanes(b, sub_group_size(b)));
}

Value* as_ballot(Body& b, Value* mask) {
  return b.CreateInsertElement(llvm::Constant::getNullValue(b.result_type()), mask, uint64_t{0});
}

Value* ballot_argument(Body& b, Value* within) { return b.CreateAnd(b.lane(b.argument(0), 0), within); }
Value* whole_ballot(Body& b) { return ballot_argument(b, first_lanes(b, max_size(b))); }
Value* count_bits(Body& b, Value* mask) { return b.intrinsic(Intrinsic::ctpop, {mask}); }

Value* bit_extract(Body& b, Value* index) {
  Value* word = b.lane(b.argument(0), 0);
  for (unsigned i = 1; i < 4; i++) {
    Value* other = b.lane(b.argument(0), i);
    word = b.CreateSelect(b.CreateICmpUGE(index, b.getInt32(32 * i)), other, word);
  }
  return b.CreateAnd(b.CreateLShr(word, b.CreateAnd(index, 31)), 1);
}

Value* first_value(Body& b) { return sub_group_shuffle(b, b.argument(0), lowest_bit(b, active_lanes(b))); }
Value* any(Body& b) { return as_result(b, b.CreateIsNotNull(ballot(b, predicate(b)))); }
Value* all(Body& b, Value* condition) { return as_result(b, b.CreateIsNull(ballot(b, b.CreateNot(condition)))); }

Value* all_equal(Body& b) {
  Value* first = first_value(b);
  Value* x = b.argument(0);
  return all(b, x->getType()->isIntegerTy() ? b.CreateICmpEQ(x, first) : b.CreateFCmpOEQ(x, first));
}

Value* elect(Body& b) {
  Value* active = active_lanes(b);
  return as_result(b, b.CreateIsNull(b.CreateAnd(active, lanes_before(b))));
}

Value* shuffle(Body& b) { return sub_group_shuffle(b, b.argument(0), b.argument(1)); }

template <llvm::Instruction::BinaryOps operation>
Value* shuffle_relative(Body& b) {
  return sub_group_shuffle(b, b.argument(0), b.CreateBinOp(operation, lane_id(b), b.argument(1)));
}

Value* rotate(Body& b, Value* cluster_size) {
  Value* lane = lane_id(b);
  Value* moved = b.CreateXor(b.CreateAdd(lane, b.argument(1)), lane);
  return sub_group_shuffle(b, b.argument(0),
                           b.CreateXor(lane, b.CreateAnd(moved, b.CreateSub(cluster_size, b.getInt32(1)))));
}

/// The operation that the end of a collective's name gives, on the type of its first argument.
class Monoid {
 public:
  explicit Monoid(Body& body) : b_(body), name_(body.name().rsplit('_').second), type_(body.argument(0)->getType()) {
    if (name_ == "all") name_ = "and";
    if (name_ == "any") name_ = "or";
    logical_ = body.name().contains("_logical_") || body.name().ends_with("_all") || body.name().ends_with("_any");
  }

  Value* operand() const { return logical_ ? b_.CreateZExt(predicate(b_), type_) : b_.argument(0); }

  Value* identity() const {
    if (type_->isFloatingPointTy()) {
      if (name_ == "min" || name_ == "max") return llvm::ConstantFP::getInfinity(type_, name_ == "max");
      return llvm::ConstantFP::get(type_, name_ == "mul" ? 1 : 0);
    }
    const unsigned bits = type_->getIntegerBitWidth();
    if (name_ == "min" && b_.is_signed()) return b_.getInt(llvm::APInt::getSignedMaxValue(bits));
    if (name_ == "max" && b_.is_signed()) return b_.getInt(llvm::APInt::getSignedMinValue(bits));
    if (name_ == "min" || (name_ == "and" && !logical_)) return b_.getInt(llvm::APInt::getAllOnes(bits));
    return b_.getIntN(bits, name_ == "mul" || name_ == "and" ? 1 : 0);
  }

  Value* operator()(Value* x, Value* y) const {
    const bool real = type_->isFloatingPointTy();
    if (name_ == "add") return real ? b_.CreateFAdd(x, y) : b_.CreateAdd(x, y);
    if (name_ == "mul") return real ? b_.CreateFMul(x, y) : b_.CreateMul(x, y);
    if (name_ == "min") return real ? b_.CreateMinNum(x, y) : minimum(b_, x, y);
    if (name_ == "max") return real ? b_.CreateMaxNum(x, y) : maximum(b_, x, y);
    if (name_ == "and") return b_.CreateAnd(x, y);
    return name_ == "or" ? b_.CreateOr(x, y) : b_.CreateXor(x, y);
  }

 private:
  Body& b_;
  llvm::StringRef name_;
  Type* type_;
  bool logical_;
};

/// Applies `step` for each power of two below `size`, which folds to a constant.
Value* doubling(Body& b, Value* size, Value* value, llvm::function_ref<Value*(Value*, Value* distance)> step) {
  for (unsigned power = 1; power < kMaxSubGroupSize; power *= 2) {
    Value* distance = b.getInt32(power);
    Value* needed = b.CreateICmpULT(distance, size);
    value = b.CreateSelect(needed, step(value, distance), value);
  }
  return value;
}

Value* from_below(Body& b, Value* value, Value* distance) {
  return sub_group_shuffle(b, value, b.CreateSub(lane_id(b), distance));
}

/// Every lane of the sub-group must be here.
Value* inclusive_scan(Body& b, const Monoid& combine) {
  return doubling(b, max_size(b), combine.operand(), [&](Value* value, Value* distance) {
    Value* sum = combine(from_below(b, value, distance), value);
    return b.CreateSelect(b.CreateICmpUGE(lane_id(b), distance), sum, value);
  });
}

Value* exclusive_from_inclusive(Body& b, const Monoid& combine, Value* inclusive) {
  Value* previous = from_below(b, inclusive, b.getInt32(1));
  return b.CreateSelect(b.CreateIsNull(lane_id(b)), combine.identity(), previous);
}

Value* last_lane(Body& b) { return b.CreateSub(sub_group_size(b), b.getInt32(1)); }

Value* uniform_collective(Body& b) {
  const Monoid combine(b);
  Value* inclusive = inclusive_scan(b, combine);
  if (b.name().contains("_reduce_")) return sub_group_shuffle(b, inclusive, last_lane(b));
  return b.name().contains("_exclusive_") ? exclusive_from_inclusive(b, combine, inclusive) : inclusive;
}

/// Lanes that are absent cannot pass values on, so the active ones form a list and scan it by pointer jumping.
Value* collective_among(Body& b, Value* members, Value* most_members) {
  const Monoid combine(b);
  Value* previous = highest_bit(b, b.CreateAnd(members, lanes_before(b)));
  Value* link = previous;
  Value* inclusive = doubling(b, most_members, combine.operand(), [&](Value* value, Value*) {
    Value* at_end = b.CreateIsNeg(link);
    Value* sum = combine(sub_group_shuffle(b, value, link), value);
    link = b.CreateSelect(at_end, link, sub_group_shuffle(b, link, link));
    return b.CreateSelect(at_end, value, sum);
  });
  if (b.name().contains("_reduce_")) return sub_group_shuffle(b, inclusive, highest_bit(b, members));
  if (!b.name().contains("_exclusive_")) return inclusive;
  Value* exclusive = sub_group_shuffle(b, inclusive, previous);
  return b.CreateSelect(b.CreateIsNeg(previous), combine.identity(), exclusive);
}

Value* clustered_reduce(Body& b) {
  Value* size = b.intrinsic(Intrinsic::umin, {b.argument(1), max_size(b)});
  Value* start = b.CreateAnd(lane_id(b), b.CreateNeg(size));
  Value* cluster = b.CreateShl(first_lanes(b, size), start);
  return collective_among(b, b.CreateAnd(active_lanes(b), cluster), size);
}

/// Each sub-group scans its own values, and one work-item scans their totals. The totals and their scan are kept
/// apart, so that the next collective can start while others still read this one's results.
Value* work_group_collective(Body& b) {
  const unsigned most_sub_groups = b.target().most_sub_groups;
  Value* totals = b.group_memory("heddle.totals", 8 * most_sub_groups);
  Value* starts = b.group_memory("heddle.starts", 8 * (most_sub_groups + 1));
  const Monoid combine(b);
  Type* type = b.argument(0)->getType();
  auto at = [&](Value* array, Value* index) { return b.CreateInBoundsGEP(type, array, index); };

  Value* inclusive = inclusive_scan(b, combine);
  Value* lane = lane_id(b);
  b.when(b.CreateICmpEQ(lane, last_lane(b)), [&] { b.CreateStore(inclusive, at(totals, sub_group_id(b))); });
  Value* within = b.name().contains("_exclusive_") ? exclusive_from_inclusive(b, combine, inclusive) : inclusive;
  b.primitive(Primitive::Barrier);
  Value* count = sub_group_count(b);
  b.when(b.CreateIsNull(local_linear_id(b)), [&] {
    llvm::BasicBlock& entry = b.GetInsertBlock()->getParent()->getEntryBlock();
    Value* running = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
    b.CreateStore(combine.identity(), running);
    b.CreateStore(combine.identity(), starts);
    b.loop(b.getInt32(0), count, b.getInt32(1), [&](Value* index) {
      Value* before = b.CreateLoad(type, running);
      Value* sum = combine(before, b.CreateLoad(type, at(totals, index)));
      b.CreateStore(sum, running);
      b.CreateStore(sum, at(starts, b.CreateNSWAdd(index, b.getInt32(1))));
    });
  });
  b.primitive(Primitive::Barrier);
  if (!b.name().contains("_scan_")) return b.CreateLoad(type, at(starts, count));
  return combine(b.CreateLoad(type, at(starts, sub_group_id(b))), within);
}

Value* broadcast_from_id(Body& b) {
  Value* is_source = b.getTrue();
  for (unsigned i = 1; i < b.argument_count(); i++) {
    Value* id = b.primitive(Primitive::LocalId, {b.getInt32(i - 1)});
    is_source = b.CreateAnd(b.CreateICmpEQ(id, b.CreateZExt(b.argument(i), b.getInt64Ty())), is_source);
  }
  return work_group_broadcast(b, b.argument(0), is_source);
}

template <Emitter emit>
Value* by_all(Body& b) {
  Value* result = emit(b);
  for (llvm::Instruction& instruction : llvm::instructions(b.GetInsertBlock()->getParent()))
    if (exchanges_in_sub_group(instruction))
      instruction.setMetadata(kWholeSubGroup, llvm::MDNode::get(b.getContext(), {}));
  return result;
}

Value* all_true(Body& b) { return all(b, predicate(b)); }

constexpr Builtin kTable[] = {
    {"sub_group_all", 1, by_all<all_true>},
    {"sub_group_any", 1, by_all<any>},
    {"sub_group_broadcast", 2, by_all<shuffle>},
    {"sub_group_reduce_*", 1, by_all<uniform_collective>},
    {"sub_group_scan_*", 1, by_all<uniform_collective>},
    {"sub_group_shuffle", 2, shuffle},
    {"sub_group_shuffle_xor", 2, shuffle_relative<llvm::Instruction::Xor>},
    {"sub_group_shuffle_up", 2, shuffle_relative<llvm::Instruction::Sub>},
    {"sub_group_shuffle_down", 2, shuffle_relative<llvm::Instruction::Add>},
    {"sub_group_rotate", 2, [](Body& b) { return rotate(b, max_size(b)); }},
    {"sub_group_clustered_rotate", 3, [](Body& b) { return rotate(b, b.argument(2)); }},
    {"sub_group_clustered_reduce_*", 2, clustered_reduce},

    {"sub_group_elect", 0, elect},
    {"sub_group_non_uniform_all", 1, all_true},
    {"sub_group_non_uniform_any", 1, any},
    {"sub_group_non_uniform_all_equal", 1, all_equal},
    {"sub_group_non_uniform_broadcast", 2, shuffle},
    {"sub_group_non_uniform_*", 1, [](Body& b) { return collective_among(b, active_lanes(b), max_size(b)); }},

    {"sub_group_broadcast_first", 1, first_value},
    {"sub_group_ballot", 1, [](Body& b) { return as_ballot(b, ballot(b, predicate(b))); }},
    {"sub_group_inverse_ballot", 1, [](Body& b) { return bit_extract(b, lane_id(b)); }},
    {"sub_group_ballot_bit_extract", 2, [](Body& b) { return bit_extract(b, b.argument(1)); }},
    {"sub_group_ballot_bit_count", 1, [](Body& b) { return count_bits(b, whole_ballot(b)); }},
    {"sub_group_ballot_inclusive_scan", 1, [](Body& b) { return count_bits(b, ballot_argument(b, lanes_through(b))); }},
    {"sub_group_ballot_exclusive_scan", 1, [](Body& b) { return count_bits(b, ballot_argument(b, lanes_before(b))); }},
    {"sub_group_ballot_find_lsb", 1, [](Body& b) { return lowest_bit(b, whole_ballot(b)); }},
    {"sub_group_ballot_find_msb", 1, [](Body& b) { return highest_bit(b, whole_ballot(b)); }},
    {"get_sub_group_eq_mask", 0, [](Body& b) { return as_ballot(b, this_lane(b)); }},
    {"get_sub_group_lt_mask", 0, [](Body& b) { return as_ballot(b, lanes_before(b)); }},
    {"get_sub_group_le_mask", 0, [](Body& b) { return as_ballot(b, lanes_through(b)); }},
    {"get_sub_group_ge_mask", 0, [](Body& b) { return as_ballot(b, lanes_outside(b, lanes_before(b))); }},
    {"get_sub_group_gt_mask", 0, [](Body& b) { return as_ballot(b, lanes_outside(b, lanes_through(b))); }},

    {"work_group_broadcast", 2, broadcast_from_id},
    {"work_group_all", 1, by_all<work_group_collective>},
    {"work_group_any", 1, by_all<work_group_collective>},
    {"work_group_reduce_*", 1, by_all<work_group_collective>},
    {"work_group_scan_*", 1, by_all<work_group_collective>},
};

}  // namespace

Value* sub_group_shuffle(Body& b, Value* value, Value* lane) {
  Value* source = b.CreateAnd(lane, b.CreateSub(max_size(b), b.getInt32(1)));
  auto word = [&](Value* bits) {
    Value* moved = b.primitive(Primitive::SubGroupShuffle, {b.CreateZExtOrTrunc(bits, b.getInt32Ty()), source});
    return b.CreateZExtOrTrunc(moved, bits->getType());
  };
  return b.from_lanes(lane_count(value->getType()), [&](unsigned i) {
    Value* bits = b.bits(b.lane(value, i));
    Value* moved = word(bits);
    if (bits->getType()->isIntegerTy(64)) moved = b.CreateOr(moved, b.CreateShl(word(b.CreateLShr(bits, 32)), 32));
    return b.CreateBitCast(moved, value->getType()->getScalarType());
  });
}

Value* work_group_broadcast(Body& b, Value* value, Value* is_source) {
  Value* slot = b.group_memory("heddle.broadcast", 8);
  b.when(is_source, [&] { b.CreateStore(value, slot); });
  b.primitive(Primitive::Barrier);
  Value* result = b.CreateLoad(value->getType(), slot);
  b.primitive(Primitive::Barrier);
  return result;
}

Family group_functions() { return kTable; }

}  // namespace heddle::compiler::library
