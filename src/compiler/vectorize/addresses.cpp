#include "compiler/vectorize/addresses.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <list>

#include "compiler/vectorize/item_function.h"

namespace heddle::compiler {
using namespace llvm;
using namespace llvm::PatternMatch;
namespace {

constexpr size_t kMostOpenGroups = 16;
constexpr size_t kMostMembers = 64;
constexpr unsigned kDepth = 4;

int64_t wrapping_product(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

void add_term(LinearAddress& address, LinearAddress::Term term, unsigned depth) {
  const bool wide = term.index->getType()->isIntegerTy(64);
  const auto value_of = [&](const APInt& constant) {
    return wide || term.is_signed ? constant.getSExtValue() : static_cast<int64_t>(constant.getZExtValue());
  };
  // Whether the operation commutes with the index's extension.
  const auto* operation = dyn_cast<OverflowingBinaryOperator>(term.index);
  const bool exact =
      wide || !operation || (term.is_signed ? operation->hasNoSignedWrap() : operation->hasNoUnsignedWrap());
  Value *a = nullptr, *b = nullptr;
  const APInt* constant = nullptr;
  if (match(term.index, m_APInt(constant))) {
    address.offset += wrapping_product(value_of(*constant), term.scale);
  } else if (wide && match(term.index, m_ZExtOrSExt(m_Value(a)))) {
    add_term(address, {a, match(term.index, m_SExtLike(m_Value())), term.scale}, depth);
  } else if (exact && match(term.index, m_AddLike(m_Value(a), m_Value(b))) && (depth > 0 || isa<ConstantInt>(b))) {
    for (Value* part : {a, b}) add_term(address, {part, term.is_signed, term.scale}, depth > 0 ? depth - 1 : 0);
  } else if (exact && depth > 0 && match(term.index, m_Mul(m_Value(a), m_APInt(constant)))) {
    add_term(address, {a, term.is_signed, wrapping_product(value_of(*constant), term.scale)}, depth - 1);
  } else if (exact && depth > 0 && match(term.index, m_Shl(m_Value(a), m_APInt(constant))) && constant->ult(31)) {
    add_term(address, {a, term.is_signed, wrapping_product(int64_t{1} << constant->getZExtValue(), term.scale)},
             depth - 1);
  } else {
    address.terms.push_back({term.index, wide || term.is_signed, term.scale});
  }
}

struct Group {
  LinearAddress address;
  unsigned size;
  bool stores;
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

LinearAddress::LinearAddress(Value* pointer, unsigned depth) : root(pointer) {
  while (auto* element = dyn_cast<GetElementPtrInst>(root)) {
    const DataLayout& layout = element->getDataLayout();
    for (auto index = gep_type_begin(element); index != gep_type_end(element); ++index) {
      if (StructType* type = index.getStructTypeOrNull())
        offset += static_cast<int64_t>(
            layout.getStructLayout(type)->getElementOffset(cast<ConstantInt>(index.getOperand())->getZExtValue()));
      else
        add_term(*this, {index.getOperand(), true, static_cast<int64_t>(index.getSequentialElementStride(layout))},
                 depth);
    }
    root = element->getPointerOperand();
  }
}

bool LinearAddress::has_base_of(const LinearAddress& other) const {
  return root == other.root && std::is_permutation(terms.begin(), terms.end(), other.terms.begin(), other.terms.end());
}

Shape LikelyShapes::of(const Value* value) {
  constexpr unsigned kMostSteps = 32;
  if (shapes_[value].is_exact()) return shapes_[value];
  if (const auto known = likely_.find(value); known != likely_.end()) return known->second;
  const auto& instruction = cast<Instruction>(*value);
  if (isa<LoadInst>(value) || !can_compute_anywhere(instruction) || ++visited_ > kMostSteps) return Shape::varying();
  SmallVector<Shape> operands;
  for (const Value* operand : instruction.operands()) operands.push_back(of(operand));
  const unsigned width = shapes_.mapping().block.width();
  Shape shape = result_shape(instruction, operands, width);
  if (!shape.is_exact()) shape = likely_shape(instruction, operands, width).value_or(Shape::varying());
  return likely_[value] = shape;
}

unsigned element_size(const Instruction& instruction) {
  if (!isa<LoadInst, StoreInst>(instruction) || instruction.isAtomic()) return 0;
  const Type* type = getLoadStoreType(&instruction);
  if (type->isPointerTy()) return 8;
  const unsigned bits = type->isVectorTy() ? 0 : type->getScalarSizeInBits();
  return is_contained({8U, 16U, 32U, 64U}, bits) ? bits / 8 : 0;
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
    close_if([&](Group& group) {
      if (group.members.size() + group.writes_since.size() >= kMostMembers) return true;
      if (!group.stores && instruction.mayWriteToMemory()) group.writes_since.push_back(&instruction);
      return group.stores &&
             any_of(group.members, [&](auto member) { return may_overlap(instruction, *member.second, aliases); });
    });
    const unsigned size = element_size(instruction);
    if (size == 0 || instruction.isVolatile()) continue;
    Value* pointer = getLoadStorePointerOperand(&instruction);
    if (const Shape shape = shapes[pointer]; shape.kind == Shape::Strided && std::abs(shape.stride) <= size) continue;

    const LinearAddress address(pointer, kDepth);
    const bool stores = isa<StoreInst>(instruction);
    const auto is_kin = [&](const Group& group) {
      return group.size == size && group.stores == stores && group.has_base(address);
    };
    close_if([&](Group& group) {
      return is_kin(group) &&
             any_of(group.writes_since, [&](Instruction* write) { return may_overlap(*write, instruction, aliases); });
    });
    auto group = find_if(open, is_kin);
    if (group == open.end()) {
      if (open.size() == kMostOpenGroups) close_if([oldest = &open.front()](Group& each) { return &each == oldest; });
      group = open.insert(open.end(), {address, size, stores});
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
