#include "compiler/vectorize/analysis/addresses.h"

#include <list>

#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/item/item_function.h"

namespace heddle::compiler {
using namespace llvm;

namespace {

// These keep the search linear in the length of a block.
constexpr size_t kMostOpenGroups = 16;
constexpr size_t kMostMembers = 64;
constexpr unsigned kDepth = 4;  // Enough for `(y * width + x) * 4 + 1`.

struct Group {
  LinearAddress address;
  unsigned size;
  bool stores;
  bool is_volatile;
  SmallVector<std::pair<int64_t, Instruction*>, 4> members;
  SmallVector<Instruction*, 4> writes_since;  // For loads: what a later member must be able to move above.

  bool has_base(const LinearAddress& other) const { return address.has_base_of(other); }
};

void split_into_runs(Group& group, std::vector<AccessRun>& runs) {
  sort(group.members, less_first());
  for (size_t first = 0, end = 0; first < group.members.size(); first = end) {
    AccessRun run{{}, group.members[first].second};
    for (end = first; end < group.members.size(); ++end) {
      const auto [offset, member] = group.members[end];
      if (offset != group.members[first].first + static_cast<int64_t>((end - first) * group.size)) break;
      run.members.push_back(member);
      if (member != run.leader && member->comesBefore(run.leader) != group.stores) run.leader = member;
    }
    if (run.members.size() > 1) runs.push_back(std::move(run));
  }
}

bool may_overlap(Instruction& other, Instruction& access, AAResults& aliases) {
  if (element_size(other) != 0) {
    const LinearAddress a(getLoadStorePointerOperand(&other), kDepth), b(getLoadStorePointerOperand(&access), kDepth);
    if (a.has_base_of(b))
      return a.offset < b.offset + element_size(access) && b.offset < a.offset + element_size(other);
  }
  return isModOrRefSet(aliases.getModRefInfo(&other, MemoryLocation::get(&access)));
}

}  // namespace

Shape LikelyShapes::of(const Value* value) {
  constexpr unsigned kMostSteps = 32;
  if (shapes_[value].is_exact()) return shapes_[value];
  if (const auto known = likely_.find(value); known != likely_.end()) return known->second;
  const auto& instruction = cast<Instruction>(*value);
  if (isa<LoadInst>(value) || !can_compute_anywhere(instruction) || ++visited_ > kMostSteps) return Shape::varying();
  SmallVector<Shape> operands;
  for (const Value* operand : instruction.operands()) operands.push_back(of(operand));
  Shape shape = result_shape(instruction, operands, width_);
  if (!shape.is_exact()) shape = likely_shape(instruction, operands, width_).value_or(Shape::varying());
  return likely_[value] = shape;
}

unsigned element_size(const Instruction& instruction) {
  if (!isa<LoadInst, StoreInst>(instruction) || instruction.isAtomic()) return 0;
  const Type* type = getLoadStoreType(&instruction);
  if (type->isPointerTy()) return instruction.getDataLayout().getPointerSize();
  const unsigned bits = type->isVectorTy() ? 0 : type->getScalarSizeInBits();
  return is_contained({8U, 16U, 32U, 64U}, bits) ? bits / 8 : 0;
}

bool is_thread_private_atomic(const Instruction& instruction) {
  if (!instruction.isAtomic() || isa<FenceInst>(instruction)) return false;
  return tagged_space(instruction) == kLocal || getAtomicSyncScopeID(&instruction) == SyncScope::SingleThread;
}

bool is_in_small_object(const Instruction& access, const protocol::LaunchClass& launch) {
  const auto space = tagged_space(access);
  return space && (space != kGlobal || launch.small_buffers);
}

std::vector<AccessRun> find_access_runs(BasicBlock& block, const ShapeAnalysis& shapes, AAResults& aliases) {
  std::vector<AccessRun> runs;
  std::list<Group> open;
  const auto close_if = [&](auto condition) {
    open.remove_if([&](Group& group) {
      if (!condition(group)) return false;
      split_into_runs(group, runs);
      return true;
    });
  };
  for (Instruction& instruction : block) {
    if (!instruction.mayReadOrWriteMemory()) continue;
    const unsigned size = element_size(instruction);
    const bool stores = isa<StoreInst>(instruction), is_volatile = instruction.isVolatile();
    close_if([&](Group& group) {
      // Volatile accesses pass no other kind, so that work-items in lock step see what they would have.
      if (group.is_volatile && (size == 0 || !is_volatile || stores != group.stores ||
                                !group.has_base(LinearAddress(getLoadStorePointerOperand(&instruction), kDepth))))
        return true;
      if (group.members.size() + group.writes_since.size() >= kMostMembers) return true;
      if (!group.stores && instruction.mayWriteToMemory()) group.writes_since.push_back(&instruction);
      return group.stores &&
             any_of(group.members, [&](auto member) { return may_overlap(instruction, *member.second, aliases); });
    });
    // Only this thread can tell how local memory is accessed.
    if (size == 0 || (is_volatile && tagged_space(instruction) != kLocal)) continue;
    Value* pointer = getLoadStorePointerOperand(&instruction);
    if (const Shape shape = shapes[pointer]; shape.kind == Shape::Strided && std::abs(shape.stride) <= size) continue;

    const LinearAddress address(pointer, kDepth);
    const auto is_kin = [&](const Group& group) {
      return group.size == size && group.stores == stores && group.is_volatile == is_volatile &&
             group.has_base(address);
    };
    close_if([&](Group& group) {
      return is_kin(group) &&
             any_of(group.writes_since, [&](Instruction* write) { return may_overlap(*write, instruction, aliases); });
    });
    auto group = find_if(open, is_kin);
    if (group == open.end()) {
      if (open.size() == kMostOpenGroups) close_if([oldest = &open.front()](Group& each) { return &each == oldest; });
      group = open.insert(open.end(), {address, size, stores, is_volatile});
      // Earlier stores may yet move down to a leader that comes after this load.
      for (const Group& other : open)
        if (other.stores && !stores) append_range(group->writes_since, make_second_range(other.members));
    }
    group->members.emplace_back(address.offset, &instruction);
  }
  close_if([](Group&) { return true; });
  return runs;
}

}  // namespace heddle::compiler
