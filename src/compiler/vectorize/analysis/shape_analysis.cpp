#include "compiler/vectorize/analysis/shape_analysis.h"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/base/ensure.h"
#include "compiler/base/primitives.h"
#include "compiler/vectorize/analysis/unsettled_reads.h"
#include "compiler/vectorize/item/item_function.h"

namespace heddle::compiler {
using namespace llvm;

raw_ostream& operator<<(raw_ostream& out, const Block& block) {
  out << block.columns * block.rows << " x " << block.lanes << " lanes";
  if (block.rows > 1) out << ", over " << block.rows << " rows";
  if (block.pack > 1) out << ", " << block.pack << " to a register";
  return out;
}

ShapeAnalysis::ShapeAnalysis(const ControlTree& tree, const Mapping& mapping) : tree_(tree), mapping_(mapping) {
  ensure(tree.valid(), "shapes are inferred on normalised control flow");
  if (mapping.whole_group) unsettled_ = find_unsettled_reads(tree.function());
  for (const Argument& parameter : tree.function().args()) shapes_[&parameter] = parameter_shape(parameter.getArgNo());
  // Shapes only move up the lattice, so this ends.
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock* block : tree.blocks()) {
      for (Instruction& instruction : *block) {
        if (instruction.isTerminator()) continue;
        const Shape before = (*this)[&instruction], after = before.join(shape_of(instruction));
        changed |= after != before;
        shapes_[&instruction] = after;
      }
      changed |= spread_divergence(block);
    }
    changed &= !tree.loops().empty();
  }
}

Shape ShapeAnalysis::operator[](const Value* value) const {
  if (isa<Instruction, Argument>(value)) return shapes_.lookup(value);
  const auto* constant = dyn_cast<ConstantInt>(value);
  return Shape::uniform(constant ? std::min(64U, constant->getValue().countr_zero()) : 0);
}

Shape ShapeAnalysis::parameter_shape(unsigned index) const {
  if (index > kLane) return Shape::uniform();
  if (mapping_.whole_group) return Shape::varying();
  const auto aligned = [&](unsigned multiple) {
    return Shape::strided(1, Log2_32(std::min(multiple, mapping_.block.width())));
  };
  Shape shape = Shape::uniform();
  if (index == kItem)
    shape = aligned(mapping_.linear || mapping_.one_row ? UINT_MAX : mapping_.row_multiple);
  else if (index == kLane || (index == kLocalId && !mapping_.linear))
    shape = aligned(UINT_MAX);
  else if (index == kGlobalId && !mapping_.linear)
    shape = aligned(mapping_.origin_multiple);
  shape.by_row = mapping_.block.rows > 1 && is_contained<unsigned>({kLocalId + 1, kGlobalId + 1, kItem, kLane}, index);
  return shape;
}

Shape ShapeAnalysis::phi_shape(const PHINode& phi) const {
  Shape shape;
  for (const Value* incoming : phi.incoming_values())
    if (!isa<UndefValue>(incoming)) shape = shape.join((*this)[incoming]);
  if (shape.kind == Shape::Undefined) shape = Shape::uniform();
  return join_diverges(phi.getParent()) ? shape.join(Shape::varying()) : shape;
}

Shape ShapeAnalysis::shape_of(Instruction& instruction) {
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) return phi_shape(*phi);
  SmallVector<Shape> operands;
  for (const Value* operand : instruction.operands()) operands.push_back((*this)[operand]);
  Shape each_its_own = Shape::varying();
  each_its_own.by_row = mapping_.block.rows > 1;

  if (const auto primitive = called_primitive(instruction)) {
    if (mapping_.whole_group) return each_its_own;
    if (*primitive != Primitive::SubGroupShuffle) return Shape::uniform();
    return operands[0].is_uniform() || operands[1].is_uniform() ? Shape::uniform() : each_its_own;
  }
  if (isa<FenceInst>(instruction)) return Shape::uniform();
  // An effect happens once for each work-item, even if its operands are all the same. A plain store need not.
  if (instruction.isAtomic() || (isa<CallInst>(instruction) && instruction.mayHaveSideEffects())) return each_its_own;
  if (mapping_.whole_group && (instruction.isVolatile() || unsettled_.contains(&instruction))) return each_its_own;

  const unsigned width = mapping_.block.width();
  Shape shape = result_shape(instruction, operands, width);
  // Ids are far from the end of their type's range.
  if (isa<ZExtInst, SExtInst>(instruction) && isa<Argument>(instruction.getOperand(0))) shape = operands[0];
  const bool could_gain = shape.kind == Shape::Varying || (shape.by_row && isa<ICmpInst>(instruction));
  if (mapping_.optimistic && could_gain)
    if (const auto likely = assume(instruction, operands)) return *likely;
  return shape;
}

std::optional<Shape> ShapeAnalysis::assume(Instruction& instruction, SmallVector<Shape> operands) {
  // Within a group, a test on local ids is meant to divide the work-items.
  const Origin origin = origin_of(&instruction);
  if (origin == kUnknown || (origin != kGlobalIds && !instruction.isIntDivRem())) return std::nullopt;
  for (Shape& operand : operands) operand.wraps = false;  // The test covers these too.
  auto shape = likely_shape(instruction, operands, mapping_.block.width());
  if (!shape) return std::nullopt;
  if (isa<ICmpInst>(instruction)) shape->by_row = false;
  assumptions_.insert(&instruction);
  return shape;
}

ShapeAnalysis::Origin ShapeAnalysis::origin_of(const Value* value) {
  if (const auto* parameter = dyn_cast<Argument>(value)) {
    const unsigned index = parameter->getArgNo();
    if (index >= kGlobalId && index < kGlobalId + 3) return kGlobalIds;
    // A kernel may well compute its own global id from the group's.
    return index <= kLane ? kLocalIds : index >= kGroupId && index < kLocalSize ? kGlobalIds : kGroup;
  }
  const auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction) return kGroup;
  if (const auto known = origins_.find(value); known != origins_.end()) return known->second;
  Origin origin = kUnknown;
  const auto is_loaded_alike = [&] {
    const Shape address = (*this)[instruction->getOperand(0)];
    return address.is_uniform() && !address.by_row && origin_of(instruction->getOperand(0)) == kGroup;
  };
  if (can_compute_anywhere(*instruction) && (!isa<LoadInst>(instruction) || is_loaded_alike())) {
    origin = kGroup;
    for (const Value* operand : instruction->operands()) {
      const Origin part = origin_of(operand);
      origin = part == kUnknown || origin == kUnknown ? kUnknown : std::max(origin, part);
    }
  }
  return origins_[value] = origin;
}

bool ShapeAnalysis::spread_divergence(const BasicBlock* block) {
  const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
  if (!branch || !branch->isConditional()) return false;
  const Shape condition = (*this)[branch->getCondition()];
  if ((condition.is_uniform() && !condition.by_row) || !divergent_branches_.insert(block).second) return false;

  const BasicBlock* end = tree_[block].post_dominator;
  if (end) {
    divergent_joins_.insert(end);
  } else if (const Loop* loop = tree_.loops().getLoopFor(block)) {
    divergent_loops_.insert(loop);
    divergent_joins_.insert(loop->getUniqueExitBlock());
  }
  SmallSetVector<const BasicBlock*, 16> between;
  between.insert(block);
  for (size_t next = 0; next < between.size(); ++next)
    for (const BasicBlock* successor : tree_[between[next]].successors)
      if (successor && successor != end) between.insert(successor);
  for (const BasicBlock* inside : drop_begin(between)) {
    influenced_.insert(inside);
    // If its dominator comes after the branch, the lanes that get there are together again.
    const BasicBlock* dominator = tree_[inside].dominator;
    if (tree_[inside].predecessors > 1 && (dominator == block || !between.contains(dominator))) {
      divergent_joins_.insert(inside);
      partial_.insert(inside);
    }
  }
  return true;
}

bool ShapeAnalysis::is_masked(const BasicBlock* block) const {
  if (influenced_.contains(block)) return true;
  const Loop* loop = tree_.loops().getLoopFor(block);
  return loop && (loop_diverges(loop) || is_masked(loop->getLoopPreheader()));
}

}  // namespace heddle::compiler
