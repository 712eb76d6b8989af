#include "compiler/vectorize/addresses.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <list>

namespace heddle::compiler {
using namespace llvm;
using namespace llvm::PatternMatch;
namespace {

constexpr size_t kMostOpenGroups = 16;
constexpr size_t kMostMembers = 64;

int64_t wrapping_product(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

void add_term(LinearAddress& address, LinearAddress::Term term) {
  Value* inner = nullptr;
  const APInt* constant = nullptr;
  const bool wide = term.index->getType()->isIntegerTy(64);
  const auto value_of = [&] {
    return wide || term.is_signed ? constant->getSExtValue() : static_cast<int64_t>(constant->getZExtValue());
  };
  if (match(term.index, m_APInt(constant))) {
    address.offset += wrapping_product(value_of(), term.scale);
  } else if (wide && match(term.index, m_ZExtOrSExt(m_Value(inner)))) {
    add_term(address, {inner, match(term.index, m_SExtLike(m_Value())), term.scale});
  } else if (wide             ? match(term.index, m_AddLike(m_Value(inner), m_APInt(constant)))
             : term.is_signed ? match(term.index, m_NSWAddLike(m_Value(inner), m_APInt(constant)))
                              : match(term.index, m_NUWAddLike(m_Value(inner), m_APInt(constant)))) {
    address.offset += wrapping_product(value_of(), term.scale);
    add_term(address, {inner, term.is_signed, term.scale});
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

  bool has_base(const LinearAddress& other) const { return address.root == other.root && address.terms == other.terms; }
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
    const LinearAddress a(getLoadStorePointerOperand(&other)), b(getLoadStorePointerOperand(&access));
    if (a.root == b.root && a.terms == b.terms)
      return a.offset < b.offset + element_size(access) && b.offset < a.offset + element_size(other);
  }
  return isModOrRefSet(aliases.getModRefInfo(&other, MemoryLocation::get(&access)));
}

}  // namespace

LinearAddress::LinearAddress(Value* pointer) : root(pointer) {
  while (auto* element = dyn_cast<GetElementPtrInst>(root)) {
    const DataLayout& layout = element->getDataLayout();
    for (auto index = gep_type_begin(element); index != gep_type_end(element); ++index) {
      if (StructType* type = index.getStructTypeOrNull())
        offset += static_cast<int64_t>(
            layout.getStructLayout(type)->getElementOffset(cast<ConstantInt>(index.getOperand())->getZExtValue()));
      else
        add_term(*this, {index.getOperand(), true, static_cast<int64_t>(index.getSequentialElementStride(layout))});
    }
    root = element->getPointerOperand();
  }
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

    LinearAddress address(pointer);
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
    }
    group->members.emplace_back(address.offset, &instruction);
  }
  close_if([](Group&) { return true; });
  return runs;
}

}  // namespace heddle::compiler
