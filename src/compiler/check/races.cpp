#include "compiler/check/races.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/base/marks.h"
#include "compiler/check/sites.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::RaceCell;
namespace {

/// A volatile read beside atomics is how OpenCL 1.x spells an atomic load.
uint32_t kind_of(const Access& access) {
  if (access.instruction->isAtomic() || (access.instruction->isVolatile() && !access.written)) return RaceCell::kAtomic;
  return access.written ? RaceCell::kWrite : RaceCell::kRead;
}

/// For each access, the barriers (and the start, as 0) that can be the last before it.
DenseMap<const Instruction*, BitVector> intervals_of(Function& kernel) {
  std::vector<Instruction*> starts{&kernel.getEntryBlock().front()};
  for (Instruction& instruction : instructions(kernel))
    if (called_primitive(instruction) == Primitive::Barrier) starts.push_back(instruction.getNextNode());
  DenseMap<const Instruction*, BitVector> intervals;
  for (const auto [index, start] : enumerate(starts)) {
    SmallSetVector<Instruction*, 16> reached;
    reached.insert(start);
    for (size_t next = 0; next < reached.size(); ++next)
      for (Instruction* at = reached[next]; at && called_primitive(*at) != Primitive::Barrier; at = at->getNextNode()) {
        if (at->mayReadOrWriteMemory()) intervals.try_emplace(at, starts.size()).first->second.set(index);
        if (at->isTerminator())
          for (BasicBlock* successor : successors(at)) reached.insert(&successor->front());
      }
  }
  return intervals;
}

/// Whether the kernel could pass data through a lock or a flag, which the clock knows nothing of.
bool could_order_by_atomics(ArrayRef<Access> accesses, Function& kernel) {
  bool has_atomic = false;
  bool has_order = any_of(instructions(kernel), [](const Instruction& each) { return isa<FenceInst>(each); });
  for (const Access& access : accesses) {
    if (!access.instruction->isAtomic()) continue;
    has_atomic = true;
    const auto* update = dyn_cast<AtomicRMWInst>(access.instruction);
    has_order |=
        !update || update->getOperation() == AtomicRMWInst::Xchg || update->getOrdering() != AtomicOrdering::Monotonic;
  }
  return has_atomic && has_order;
}

Value* differs(IRBuilderBase& builder, Value* a, Value* b) {
  Type* type = a->getType();
  if (type->isFPOrFPVectorTy()) type = type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits()));
  Value* different =
      builder.CreateICmpNE(builder.CreateBitCast(builder.CreateFreeze(a), type), builder.CreateBitCast(b, type));
  return type->isVectorTy() ? builder.CreateOrReduce(different) : different;
}

}  // namespace

RaceChecker::RaceChecker(Function& kernel, ArrayRef<Access> accesses, Origins& origins, protocol::CheckTables& tables)
    : tables_(tables) {
  orders_sub_groups_ = any_of(instructions(kernel), [](const Instruction& each) {
    return called_primitive(each) == Primitive::SubGroupBarrier;
  });
  if (!could_order_by_atomics(accesses, kernel)) find_racers(kernel, accesses, origins);
  number_items(kernel);
}

void RaceChecker::find_racers(Function& kernel, ArrayRef<Access> accesses, Origins& origins) {
  auto intervals = intervals_of(kernel);
  // For each family and kind of access, where there is one. Groups share no barriers, so global memory has one
  // interval.
  std::map<std::pair<const Family*, uint32_t>, BitVector> present;
  for (const Access& access : accesses) {
    const Family& family = origins.family_of(access.pointer);
    if (family.space == kGlobal) intervals[access.instruction] = BitVector(1, true);
    present[{&family, kind_of(access)}] |= intervals[access.instruction];
  }
  for (const Access& access : accesses) {
    const Family& family = origins.family_of(access.pointer);
    for (const uint32_t other : {RaceCell::kWrite, RaceCell::kAtomic, RaceCell::kRead})
      if (family.can_race() && (other == RaceCell::kWrite || other != kind_of(access)) &&
          present[{&family, other}].anyCommon(intervals[access.instruction]))
        racers_.insert(access.instruction);
  }
}

void RaceChecker::number_items(Function& kernel) {
  IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  clock_ = new AllocaInst(builder.getInt32Ty(), 0, "", kernel.getEntryBlock().begin());
  builder.CreateStore(builder.getInt32(0), clock_);
  Value *group = builder.getInt64(0), *local = group, *size = builder.getInt64(1);
  for (const unsigned d : {2, 1, 0}) {
    const auto ask = [&](Primitive primitive) { return call_primitive(builder, primitive, builder.getInt32(d)); };
    Value *count = ask(Primitive::NumGroups), *extent = ask(Primitive::EnqueuedLocalSize);
    group = builder.CreateMul(group, count);
    group = builder.CreateAdd(group, ask(Primitive::GroupId));
    local = builder.CreateMul(local, extent);
    local = builder.CreateAdd(local, ask(Primitive::LocalId));
    size = builder.CreateMul(size, extent);
  }
  Value* first = builder.CreateMul(group, size);
  item_ = builder.CreateAdd(first, local);
  // A sub-group that has its own barriers counts as one work-item.
  if (orders_sub_groups_)
    local = builder.CreateSub(local,
                              builder.CreateZExt(call_primitive(builder, Primitive::SubGroupLane), local->getType()));
  group_first_ = builder.CreateTrunc(first, builder.getInt32Ty());
  group_size_ = builder.CreateTrunc(size, builder.getInt32Ty());
  stamp_ = builder.CreateAnd(builder.CreateAdd(group_first_, builder.CreateTrunc(local, builder.getInt32Ty())),
                             RaceCell::kItemMask);
  for (Instruction& instruction : instructions(kernel)) {
    if (called_primitive(instruction) != Primitive::Barrier) continue;
    builder.SetInsertPoint(&instruction);
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), clock_),
                                          builder.getInt32(1U << RaceCell::kSiteBits)),
                        clock_);
  }
}

/// Updates one cell, and returns whether its access conflicts. `other` becomes the cell as it was.
Value* RaceChecker::check_cell(IRBuilderBase& b, uint32_t kind, uint32_t site, bool global, Value* who_place,
                               Value* when_place, Value*& other) {
  Type* word = b.getInt32Ty();
  Value *who = b.CreateLoad(word, who_place), *when = b.CreateLoad(word, when_place),
        *clock = b.CreateLoad(word, clock_);
  const auto has = [&](uint32_t flag) { return b.CreateIsNotNull(b.CreateAnd(who, flag)); };
  const auto flag_if = [&](Value* condition, uint32_t flag) {
    return b.CreateSelect(condition, b.getInt32(flag), b.getInt32(0));
  };
  Value *their_kind = b.CreateAnd(who, RaceCell::kKindMask), *used = b.CreateIsNotNull(their_kind);
  Value* other_group =
      !global ? b.getFalse()
              : b.CreateAnd(used, b.CreateICmpUGE(b.CreateAnd(b.CreateSub(who, group_first_), RaceCell::kItemMask),
                                                  group_size_));
  Value* now = b.CreateAnd(used, b.CreateICmpULT(b.CreateXor(when, clock), b.getInt32(1U << RaceCell::kSiteBits)));
  Value* other_item = b.CreateAnd(
      now, b.CreateOr(b.CreateICmpNE(b.CreateAnd(who, RaceCell::kItemMask), stamp_), has(RaceCell::kOtherItems)));
  if (global) other_group = b.CreateOr(other_group, has(RaceCell::kOtherGroups));
  Value* conflict = b.CreateOr(other_item, other_group);
  Value *new_who = b.CreateOr(stamp_, kind), *new_when = b.CreateOr(clock, site % (1U << RaceCell::kSiteBits));
  if (kind != RaceCell::kWrite) {
    Value *alike = b.CreateICmpEQ(their_kind, b.getInt32(kind)),
          *wrote = b.CreateICmpEQ(their_kind, b.getInt32(RaceCell::kWrite));
    conflict = b.CreateOr(b.CreateAnd(conflict, b.CreateNot(alike)), b.CreateAnd(other_group, has(RaceCell::kWritten)));
    new_who = b.CreateOr(new_who, flag_if(other_item, RaceCell::kOtherItems));
    if (global)
      new_who = b.CreateOr({new_who, flag_if(other_group, RaceCell::kOtherGroups),
                            flag_if(b.CreateOr(wrote, has(RaceCell::kWritten)), RaceCell::kWritten)});
    // A write since the last barrier conflicts with all that this access would, so it stays.
    Value* stays = b.CreateAnd(now, wrote);
    new_who = b.CreateSelect(stays, who, new_who);
    new_when = b.CreateSelect(stays, when, new_when);
  }
  b.CreateStore(new_who, who_place);
  b.CreateStore(new_when, when_place);
  other = b.CreateInsertElement(
      b.CreateInsertElement(PoisonValue::get(FixedVectorType::get(word, 2)), when, uint64_t{0}), who, 1);
  return conflict;
}

void RaceChecker::check(const Access& access, const Family& family, const Origin& origin) {
  Instruction& instruction = *access.instruction;
  const uint32_t kind = kind_of(access);
  const uint32_t site =
      add_site(tables_, instruction, {protocol::CheckKind::Race, access.action(), static_cast<uint32_t>(access.size)});
  const bool global = family.space == kGlobal;
  IRBuilder<> builder(&instruction);
  Type* word = builder.getInt32Ty();
  // Memory that the runtime knows nothing of has no cells.
  const auto enter = [&](Instruction* place) {
    builder.SetInsertPoint(
        global ? SplitBlockAndInsertIfThen(builder.CreateIsNotNull(origin[Origin::kWho]), place, false) : place);
  };
  Value* first = builder.CreateLShr(origin[Origin::kOffset], Log2_32(family.granule), "", true);
  const auto cell = [&](Origin::Part array, uint64_t index) {
    return builder.CreateGEP(word, origin[array], builder.CreateAdd(first, builder.getInt64(index)));
  };
  const auto report = [&](Value* failed, function_ref<Value*()> other) {
    report_if(builder, failed, [&] {
      return Report{site, origin[Origin::kObject], origin[Origin::kOffset],
                    builder.CreateBitCast(other(), builder.getInt64Ty())};
    });
  };
  const bool compares_values = kind == RaceCell::kWrite && !access.written->getType()->isAggregateType();

  enter(&instruction);
  Value *failed = nullptr, *culprit = nullptr;
  for (uint64_t index = 0; index < access.size / family.granule; ++index) {
    Value* other = nullptr;
    Value* conflict =
        check_cell(builder, kind, site, global, cell(Origin::kWho, index), cell(Origin::kWhen, index), other);
    culprit = failed ? builder.CreateSelect(failed, culprit, other) : other;
    failed = failed ? builder.CreateOr(failed, conflict) : conflict;
  }
  if (!compares_values) return report(failed, [&] { return culprit; });

  // Writing the value that another work-item wrote is harmless.
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(failed, builder.GetInsertPoint(), false,
                                                   MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
  const auto changes = [&] {
    return differs(builder, access.written,
                   builder.CreateAlignedLoad(access.written->getType(), access.pointer, Align(access.alignment), true));
  };
  Value* their_kind = builder.CreateAnd(builder.CreateExtractElement(culprit, 1), RaceCell::kKindMask);
  report(builder.CreateOr(builder.CreateICmpNE(their_kind, builder.getInt32(RaceCell::kWrite)), changes()),
         [&] { return culprit; });

  // A struct's padding need not read back as it was written.
  if (instruction.hasMetadata(kPartOfCopy)) return;

  // Lanes of one vector all see the cell as it was. If they wrote different values to one place, some were lost.
  builder.SetInsertPoint(instruction.getNextNode());
  enter(instruction.getNextNode());
  report(changes(), [&] {
    Value* winner = PoisonValue::get(FixedVectorType::get(word, 2));
    winner = builder.CreateInsertElement(winner, builder.CreateLoad(word, cell(Origin::kWhen, 0), true), uint64_t{0});
    return builder.CreateInsertElement(winner, builder.CreateLoad(word, cell(Origin::kWho, 0), true), 1);
  });
}

}  // namespace heddle::compiler
