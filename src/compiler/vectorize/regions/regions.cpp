#include "compiler/vectorize/regions/regions.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/analysis/shape_analysis.h"
#include "compiler/vectorize/item/claims.h"
#include "compiler/vectorize/item/copy_blocks.h"
#include "compiler/vectorize/item/private_memory.h"
#include "compiler/vectorize/regions/shared_joins.h"
#include "compiler/vectorize/rewrite/normalise.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr unsigned kCheapToRecompute = 10;  // Instructions that differ between work-items.
constexpr unsigned kTooCostly = 1000;       // Stands for what cannot be recomputed at all.

/// Region i + 1 starts at `after`, which only `before` leads to.
struct Barrier {
  BasicBlock* before;
  BasicBlock* after;
};

std::vector<Barrier> isolate_barriers(Function& function) {
  std::vector<Instruction*> calls;
  for (Instruction& instruction : instructions(function))
    if (called_primitive(instruction) == Primitive::Barrier) calls.push_back(&instruction);
  std::vector<Barrier> barriers;
  for (Instruction* call : calls) {
    BasicBlock* before = SplitBlock(call->getParent(), call);
    BasicBlock* after = SplitBlock(before, call);
    SplitBlock(after, call);
    call->eraseFromParent();
    barriers.push_back({before, after});
  }
  return barriers;
}

/// Carries values over the barriers. Each gets a variable, which its definition and every barrier that it crosses
/// assign.
class Carrier {
 public:
  Carrier(Function& function, ArrayRef<Barrier> barriers, Frame& frame, Pipeline& pipeline)
      : function_(function),
        barriers_(barriers),
        frame_(frame),
        remarks_(pipeline.remarks),
        tests_claims_(pipeline.controls.claims),
        tree_(function) {
    if (tree_.valid()) shapes_.emplace(tree_, Mapping{.whole_group = true});
    for (const auto& [index, barrier] : enumerate(barriers)) number_[barrier.after] = index;
  }

  void run() {
    const bool diverges = any_of(barriers_, [&](const Barrier& b) { return !shapes_ || shapes_->is_masked(b.before); });
    for (Instruction& instruction : instructions(function_)) find_crossings(instruction);
    for (size_t next = 0; next < carried_.size(); ++next) decide(carried_.begin()[next].first);
    for (auto& [value, carried] : carried_)
      if (!carried.recomputed) assign_slot(*value, carried);

    // Recomputing reads the original operands, so it comes before uses are redirected.
    for (auto& [value, carried] : carried_) {
      for (Use& use : value->uses()) carried.uses.push_back(&use);
      carried.variable = new AllocaInst(value->getType(), 0, "", function_.getEntryBlock().begin());
    }
    for (unsigned index = 0; index < barriers_.size(); ++index) carry_over(index);
    for (auto& [value, carried] : carried_) redirect_uses(*value, carried);
    if (diverges) retire_returned_items();
  }

 private:
  struct Slot {
    bool uniform;
    uint64_t size, offset;
    BitVector barriers;
  };
  struct Carried {
    BitVector barriers;
    bool recomputed = false;
    std::optional<size_t> slot;
    std::optional<uint64_t> own_copy;  ///< Its offset, if claims are tested.
    AllocaInst* variable = nullptr;
    SmallVector<Use*> uses;
  };

  static BasicBlock* block_of(const Use& use) {
    auto* phi = dyn_cast<PHINode>(use.getUser());
    return phi ? phi->getIncomingBlock(use) : cast<Instruction>(use.getUser())->getParent();
  }

  bool is_uniform(const Value* value) const { return shapes_ && (*shapes_)[value].is_uniform(); }

  Carried& entry(Instruction* value) {
    Carried& carried = carried_[value];
    carried.barriers.resize(barriers_.size());
    return carried;
  }

  void find_crossings(Instruction& value) {
    SmallSetVector<BasicBlock*, 16> live;
    for (const Use& use : value.uses()) live.insert(block_of(use));
    for (size_t next = 0; next < live.size(); ++next) {
      BasicBlock* block = live[next];
      if (block == value.getParent()) continue;
      if (const auto barrier = number_.find(block); barrier != number_.end())
        entry(&value).barriers.set(barrier->second);
      live.insert_range(predecessors(block));
    }
  }

  /// A uniform value that cannot be recomputed is cheap to keep, so it adds nothing to the cost of one that uses it.
  unsigned recompute_cost(Value* value) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction) return 0;
    if (const auto known = costs_.find(value); known != costs_.end()) return known->second;
    unsigned cost = kTooCostly;
    const bool uniform = is_uniform(value);
    // A frozen value may come out differently each time.
    if (can_compute_anywhere(*instruction) && (uniform || !isa<LoadInst, FreezeInst>(value))) {
      cost = instruction->isIntDivRem() || isa<CallInst>(value) ? 4 : 1;
      for (Value* operand : instruction->operands())
        if (uniform || !is_uniform(operand)) cost += recompute_cost(operand);
    }
    return costs_[value] = std::min(cost, kTooCostly);
  }

  bool is_recomputed(Value* value) { return recompute_cost(value) <= kCheapToRecompute; }

  void keep_operands(Instruction* value, const BitVector& barriers) {
    for (Value* operand : value->operands()) {
      auto* source = dyn_cast<Instruction>(operand);
      if (!source) continue;
      if (is_recomputed(source))
        keep_operands(source, barriers);
      else
        entry(source).barriers |= barriers;
    }
  }

  void decide(Instruction* value) {
    if (!is_recomputed(value)) return;
    carried_[value].recomputed = true;
    keep_operands(value, BitVector(carried_[value].barriers));
  }

  void assign_slot(Instruction& value, Carried& carried) {
    const bool uniform = is_uniform(&value);
    const uint64_t size = function_.getDataLayout().getTypeAllocSize(value.getType());
    const auto try_slot = [&](std::optional<size_t> index) {
      if (carried.slot || !index) return;
      const Slot& slot = slots_[*index];
      if (slot.uniform == uniform && slot.size == size && !slot.barriers.anyCommon(carried.barriers))
        carried.slot = index;
    };
    // Sharing a slot with the other end of a phi saves a copy in every round of the loop.
    const auto try_partner = [&](Value* other) {
      if (const auto* found = carried_.find(dyn_cast<Instruction>(other)); found != carried_.end())
        try_slot(found->second.slot);
    };
    if (isa<PHINode>(value)) for_each(value.operands(), try_partner);
    for (User* user : value.users())
      if (isa<PHINode>(user)) try_partner(user);
    for (size_t index = 0; index < slots_.size() && !uniform; ++index) try_slot(index);
    if (!carried.slot) {
      uint64_t& used = uniform ? frame_.uniform_bytes : frame_.item_bytes;
      carried.slot = slots_.size();
      slots_.push_back({uniform, size, used, BitVector(barriers_.size())});
      used += size;
    }
    slots_[*carried.slot].barriers |= carried.barriers;
    if (!uniform)
      remarks_.add(value, "kept across a barrier",
                   "each work-item stores and reloads this value; compute it after the barrier if you can");
  }

  Value* slot_address(IRBuilderBase& builder, const Slot& slot, Parameter uniform_base) {
    if (!slot.uniform) return item_address(builder, slot.offset, slot.size);
    return builder.CreateInBoundsPtrAdd(function_.getArg(uniform_base), builder.getInt64(slot.offset));
  }

  static void tag(Instruction* access, size_t slot) {
    set_object(*access, MemoryObject{kPrivate, MemoryObject::kSlot, static_cast<unsigned>(slot)});
  }

  Value* restore(IRBuilderBase& builder, Value* value, DenseMap<Value*, Value*>& restored) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction) return value;
    if (Value* known = restored.lookup(value)) return known;
    if (is_recomputed(value)) {
      Instruction* copy = instruction->clone();
      for (Use& operand : copy->operands()) operand.set(restore(builder, operand.get(), restored));
      return restored[value] = builder.Insert(copy);
    }
    const size_t slot = *carried_[instruction].slot;
    LoadInst* load = builder.CreateAlignedLoad(value->getType(), slot_address(builder, slots_[slot], kSaved), Align(1));
    tag(load, slot);
    return restored[value] = load;
  }

  /// Each work-item also keeps its own value, and compares the group's with it.
  void test_sameness(IRBuilderBase& before, IRBuilderBase& after, Instruction& value, Carried& carried, Value* shared) {
    Type* type = value.getType();
    if (!type->isIntOrPtrTy() && !type->isFloatingPointTy()) return;
    const uint64_t size = function_.getDataLayout().getTypeAllocSize(type);
    if (!carried.own_copy) carried.own_copy = std::exchange(frame_.item_bytes, frame_.item_bytes + size);
    before.CreateAlignedStore(before.CreateLoad(type, carried.variable), item_address(before, *carried.own_copy, size),
                              Align(1));
    Value* own = after.CreateAlignedLoad(type, item_address(after, *carried.own_copy, size), Align(1));
    Type* bits = type->isFloatingPointTy() ? after.getIntNTy(8 * size) : type;
    report_false_claim(after, function_.getArg(kLaunch),
                       after.CreateICmpNE(after.CreateBitCast(own, bits), after.CreateBitCast(shared, bits)),
                       "the same for the group", value);
  }

  void carry_over(unsigned index) {
    IRBuilder<> before(barriers_[index].before->getTerminator()), after(barriers_[index].after->getTerminator());
    DenseMap<Value*, Value*> restored;
    for (auto& [value, carried] : carried_) {
      if (!carried.barriers[index]) continue;
      after.CreateStore(restore(after, value, restored), carried.variable);
      if (carried.recomputed) continue;
      if (tests_claims_ && slots_[*carried.slot].uniform)
        test_sameness(before, after, *value, carried, restored[value]);
      tag(before.CreateAlignedStore(before.CreateLoad(value->getType(), carried.variable),
                                    slot_address(before, slots_[*carried.slot], kNext), Align(1)),
          *carried.slot);
    }
    tag(before.CreateStore(before.getInt32(index + 1), function_.getArg(kNext)), slots_.size());
  }

  static void redirect_uses(Instruction& value, const Carried& carried) {
    DenseMap<BasicBlock*, Value*> loads;
    for (Use* use : carried.uses) {
      BasicBlock* block = block_of(*use);
      if (block == value.getParent()) continue;
      Value*& load = loads[block];
      if (!load) load = new LoadInst(value.getType(), carried.variable, "", block->getFirstInsertionPt());
      use->set(load);
    }
    new StoreInst(&value, carried.variable, *value.getInsertionPointAfterDef());
  }

  void retire_returned_items() {
    const uint64_t offset = alignTo(frame_.item_bytes, 4);
    frame_.item_bytes = offset + 4;
    const auto set_alive = [&](Instruction* place, bool alive) {
      IRBuilder<> builder(place);
      tag(builder.CreateStore(builder.getInt32(alive), item_address(builder, offset, 4)), slots_.size() + 1);
    };
    for (BasicBlock& block : function_)
      if (isa<ReturnInst>(block.getTerminator())) set_alive(block.getTerminator(), false);
    BasicBlock* gone = BasicBlock::Create(function_.getContext(), "", &function_);
    ReturnInst::Create(function_.getContext(), gone);
    for (const Barrier& barrier : barriers_) {
      set_alive(barrier.before->getTerminator(), true);
      BasicBlock* rest = SplitBlock(barrier.after, barrier.after->begin());
      barrier.after->getTerminator()->eraseFromParent();
      IRBuilder<> builder(barrier.after);
      LoadInst* alive = builder.CreateLoad(builder.getInt32Ty(), item_address(builder, offset, 4));
      tag(alive, slots_.size() + 1);
      builder.CreateCondBr(builder.CreateIsNotNull(alive), rest, gone);
    }
    remarks_.add("a barrier may be reached by only some work-items, so every region runs under a mask");
  }

  Function& function_;
  ArrayRef<Barrier> barriers_;
  Frame& frame_;
  Remarks& remarks_;
  bool tests_claims_;
  ControlTree tree_;
  std::optional<ShapeAnalysis> shapes_;
  DenseMap<const BasicBlock*, unsigned> number_;
  MapVector<Instruction*, Carried> carried_;
  DenseMap<Value*, unsigned> costs_;
  std::vector<Slot> slots_;
};

/// A value that only passes through a region is already in its slot.
void remove_idle_saves(Function& region) {
  for (Instruction& instruction : make_early_inc_range(instructions(region))) {
    auto* store = dyn_cast<StoreInst>(&instruction);
    const auto* load = store ? dyn_cast<LoadInst>(store->getValueOperand()) : nullptr;
    const Whereabouts object = load ? object_of(*load) : std::nullopt;
    if (object && object->kind == MemoryObject::kSlot && object == object_of(*store)) store->eraseFromParent();
  }
}

Region copy_region(Function& whole, BasicBlock* start, const DenseMap<BasicBlock*, unsigned>& region_after) {
  Region region{
      Function::Create(whole.getFunctionType(), Function::InternalLinkage, "heddle.region", whole.getParent())};
  region.function->copyAttributesFrom(&whole);
  SmallSetVector<BasicBlock*, 16> blocks;
  blocks.insert(start);
  for (size_t next = 0; next < blocks.size(); ++next) {
    BasicBlock* block = blocks[next];
    if (const unsigned successor = region_after.lookup(block))
      region.successors.push_back(successor);
    else
      region.may_return |= succ_empty(block);
    blocks.insert_range(successors(block));
  }

  ValueToValueMapTy copies;
  for (auto [from, to] : zip(whole.args(), region.function->args())) copies[&from] = &to;
  IRBuilder<> builder(BasicBlock::Create(whole.getContext(), "", region.function));
  for (BasicBlock* block : blocks)
    for (Instruction& instruction : *block)
      for (Value* operand : instruction.operands())
        if (auto* variable = dyn_cast<AllocaInst>(operand); variable && !copies.count(variable))
          copies[variable] = builder.Insert(variable->clone());
  copy_blocks(blocks.getArrayRef(), *region.function, copies);
  builder.CreateBr(cast<BasicBlock>(copies[start]));
  return region;
}

}  // namespace

std::vector<Region> cut_into_regions(Function& item_function, Frame& frame, Pipeline& pipeline) {
  Optimiser& optimiser = pipeline.optimiser;
  const auto is_barrier = [](const Instruction& instruction) {
    return called_primitive(instruction) == Primitive::Barrier;
  };
  if (none_of(instructions(item_function), is_barrier)) return {Region{&item_function, {}, true}};

  normalise_control_flow(item_function, optimiser);
  cut_at_shared_joins(item_function);
  const std::vector<Barrier> barriers = isolate_barriers(item_function);
  Carrier(item_function, barriers, frame, pipeline).run();
  BasicBlock* start =
      SplitBlock(&item_function.getEntryBlock(), item_function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());

  DenseMap<BasicBlock*, unsigned> region_after;
  for (const auto& [index, barrier] : enumerate(barriers)) {
    region_after[barrier.before] = index + 1;
    ReplaceInstWithInst(barrier.before->getTerminator(), ReturnInst::Create(item_function.getContext()));
  }
  std::vector<Region> regions{copy_region(item_function, start, region_after)};
  for (const Barrier& barrier : barriers) regions.push_back(copy_region(item_function, barrier.after, region_after));
  item_function.eraseFromParent();
  for (const Region& region : regions) {
    optimiser.run(*region.function, "mem2reg");
    remove_idle_saves(*region.function);
  }
  return regions;
}

}  // namespace heddle::compiler
