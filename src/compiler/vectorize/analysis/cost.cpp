#include "compiler/vectorize/analysis/cost.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/vectorize/analysis/addresses.h"
#include "compiler/vectorize/analysis/cost_table.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// The registers that one part of a value takes.
unsigned registers_of(const Value& value, const ShapeAnalysis& shapes, unsigned register_lanes) {
  const Type* type = isa<StoreInst>(value) ? cast<StoreInst>(value).getValueOperand()->getType() : value.getType();
  const uint64_t bits = type->getPrimitiveSizeInBits() * shapes.mapping().block.lanes;
  return std::max<uint64_t>(1, bits / 32 / register_lanes);
}

bool is_scattered(const Instruction& instruction, const ShapeAnalysis& shapes) {
  if (shapes.mapping().block.lanes == 1) return false;
  if (instruction.isAtomic() || (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))) return true;
  const Value* pointer = getLoadStorePointerOperand(&instruction);
  if (!pointer) return false;
  const Shape shape = shapes[pointer].kind == Shape::Varying ? LikelyShapes(shapes).of(pointer) : shapes[pointer];
  return shape.kind == Shape::Varying || std::abs(shape.stride) > cost::kLongestDenseStride;
}

cost::Timing cost_of(const Instruction& instruction, const ShapeAnalysis& shapes) {
  if (isa<PHINode, FreezeInst, BitCastInst, GetElementPtrInst>(instruction)) return cost::kFree;

  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (call && call->getIntrinsicID() == Intrinsic::canonicalize) return cost::kFree;  // See mark_flushes().
  if (is_scattered(instruction, shapes)) return cost::kGather;
  if (isa<LoadInst, StoreInst>(instruction))
    return shapes.mapping().block.lanes == 1 ? cost::kChainedAccess : cost::kAccess;
  if (instruction.isIntDivRem())
    return isa<Constant>(instruction.getOperand(1)) ? cost::kDivisionByConstant : cost::kDivision;
  if (instruction.getOpcode() == Instruction::FDiv || (call && call->getIntrinsicID() == Intrinsic::sqrt))
    return cost::kRealDivision;
  if (isa<FPMathOperator, SIToFPInst, FPToSIInst>(instruction) || instruction.getOpcode() == Instruction::Mul)
    return isa<SelectInst>(instruction) ? cost::kBlend : cost::kMultiply;
  return call ? cost::kIntrinsic : cost::kSimple;
}

bool is_vector_work(const Instruction& instruction, const ShapeAnalysis& shapes) {
  return !instruction.isTerminator() && shapes[&instruction].kind == Shape::Varying;
}

const Loop* hottest_loop(const ControlTree& tree, const ShapeAnalysis& shapes) {
  const Loop* hottest = nullptr;
  double most = 0;
  DenseMap<const Loop*, double> weights;
  for (const BasicBlock* block : tree.blocks()) {
    if (tree[block].is_rare) continue;
    const Loop* loop = tree.loops().getLoopFor(block);
    double& weight = weights[loop];
    weight +=
        static_cast<double>(count_if(*block, [&](const Instruction& each) { return is_vector_work(each, shapes); })) *
        std::pow(cost::kLoopTrips, tree.loops().getLoopDepth(block));
    if (weight > most) std::tie(hottest, most) = std::pair(loop, weight);
  }
  return hottest;
}

SmallVector<const Instruction*> hot_code(const ControlTree& tree, const Loop* loop) {
  SmallVector<const Instruction*> code;
  for (const BasicBlock* block : tree.blocks())
    if ((!loop || loop->contains(block)) && !tree[block].is_rare)
      code.append(map_to_vector(*block, [](const Instruction& each) { return &each; }));
  return code;
}

unsigned peak_registers(ArrayRef<const Instruction*> code, const ShapeAnalysis& shapes, unsigned register_lanes) {
  SmallPtrSet<const Value*, 32> live;
  unsigned now = 0, peak = 0;
  const auto use = [&](const Value* value) {
    if (shapes[value].kind == Shape::Varying && !value->getType()->isPointerTy() && live.insert(value).second)
      now += registers_of(*value, shapes, register_lanes);
  };
  const BasicBlock* header = code.front()->getParent();
  for (const PHINode& phi : header->phis())
    for (const auto [value, from] : zip(phi.incoming_values(), phi.blocks()))
      if (is_contained(code, from->getTerminator())) use(value);
  for (const Instruction* instruction : reverse(code)) {
    if (live.erase(instruction)) now -= registers_of(*instruction, shapes, register_lanes);
    if (!isa<PHINode>(instruction)) for_each(instruction->operands(), use);
    peak = std::max(peak, now);
  }
  return peak;
}

unsigned narrow_stride(ArrayRef<const Instruction*> code, const ShapeAnalysis& shapes) {
  int64_t widest = 0;
  for (const Instruction* instruction : code) {
    if (!is_vector_work(*instruction, shapes)) continue;
    if (is_scattered(*instruction, shapes)) return 0;
    if (const Value* pointer = getLoadStorePointerOperand(instruction))
      widest = std::max(widest, std::abs(LikelyShapes(shapes).of(pointer).stride));
  }
  return widest <= 2 ? widest : 0;
}

/// The longest chain that starts at one of `sources`, or anywhere if there are none, to each value.
DenseMap<const Value*, double> chains(ArrayRef<const Instruction*> code, const ShapeAnalysis& shapes,
                                      const BasicBlock* header) {
  DenseMap<const Value*, double> depth;
  for (const Instruction* instruction : code) {
    if (shapes[instruction].kind != Shape::Varying) continue;
    const bool is_source = isa<PHINode>(instruction) && instruction->getParent() == header;
    double longest = !header || is_source ? 0 : -1;
    for (const Value* operand : instruction->operands())
      if (const auto known = depth.find(operand); known != depth.end()) longest = std::max(longest, known->second);
    if (longest >= 0) depth[instruction] = longest + cost_of(*instruction, shapes).latency;
  }
  return depth;
}

}  // namespace

Workload estimate_workload(const ControlTree& tree, const ShapeAnalysis& shapes, unsigned register_lanes) {
  const Loop* loop = hottest_loop(tree, shapes);
  const auto code = hot_code(tree, loop);
  Workload work{.is_loop = loop != nullptr,
                .diverges = loop && shapes.loop_diverges(loop),
                .registers = peak_registers(code, shapes, register_lanes)};
  for (const Instruction* instruction : code) {
    if (!isa<PHINode, GetElementPtrInst, CastInst>(instruction))
      work.serial_cycles += instruction->isAtomic() && !is_thread_private_atomic(*instruction) ? cost::kLockedCycles
                                                                                               : cost::kScalarCycles;
    if (is_vector_work(*instruction, shapes)) {
      const bool scattered = is_scattered(*instruction, shapes);
      const double cycles =
          cost_of(*instruction, shapes).cycles * (scattered ? 1 : registers_of(*instruction, shapes, register_lanes));
      work.cycles += cycles;
      if (scattered || instruction->isIntDivRem()) work.serial_part += cycles;
      if (instruction->getType()->isVectorTy() && isa<BinaryOperator, IntrinsicInst>(instruction))
        work.vector_bits =
            std::max<unsigned>(work.vector_bits, bit_ceil<uint64_t>(instruction->getType()->getPrimitiveSizeInBits()));
    } else if (!isa<PHINode, GetElementPtrInst, CastInst>(instruction)) {
      work.scalar_cycles += cost::kSimple.cycles;
    }
  }
  work.narrow_bytes = narrow_stride(code, shapes);
  for (const auto& [value, depth] : chains(code, shapes, loop ? loop->getHeader() : nullptr))
    work.latency = std::max(work.latency, depth);
  // The CPU overlaps iterations only as far as its scheduler sees.
  if (const double unseen = 1 - cost::kSchedulerWindow / static_cast<double>(code.size()); loop && unseen > 0)
    for (const auto& [value, depth] : chains(code, shapes, nullptr))
      work.latency = std::max(work.latency, unseen * depth);
  work.serial_cycles = std::max(work.serial_cycles, loop ? work.latency : 0);
  for (const Instruction& instruction : instructions(tree.function())) {
    work.size += is_vector_work(instruction, shapes);
    if (tree[instruction.getParent()].is_rare || !is_vector_work(instruction, shapes)) continue;
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    if (is_scattered(instruction, shapes))
      ++work.scattered;
    else if (pointer && shapes[pointer].kind == Shape::Varying && shapes.mapping().block.lanes > 1)
      work.size += cost::kScatteredSize;  // The gather behind an access that is only likely to be contiguous.
  }
  return work;
}

bool rows_share_loads(const ControlTree& tree, const ShapeAnalysis& shapes) {
  return any_of(hot_code(tree, hottest_loop(tree, shapes)), [&](const Instruction* instruction) {
    const Shape shape = shapes[instruction];
    return isa<LoadInst>(instruction) && shape.kind == Shape::Varying && !shape.by_row;
  });
}

uint64_t private_bytes(const Function& function) {
  uint64_t bytes = 0;
  for (const Instruction& instruction : instructions(function))
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
      bytes += variable->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero());
  return bytes;
}

double share_already_wide(Function& function, unsigned lanes) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  double wide = 0, narrow = 0;
  for (const Instruction& instruction : instructions(function)) {
    const Type* type = isa<StoreInst>(instruction) ? instruction.getOperand(0)->getType() : instruction.getType();
    const double weight = std::pow(cost::kLoopTrips, loops.getLoopDepth(instruction.getParent()));
    if (isa<ShuffleVectorInst, InsertElementInst, ExtractElementInst, PHINode>(instruction)) continue;
    if (type->isVectorTy() && type->getPrimitiveSizeInBits() >= 32 * std::min(lanes, 8U)) wide += weight;
    // Scalar integers are mostly indices and counters, which widening would not speed up either.
    else if (type->isFPOrFPVectorTy() || type->isVectorTy())
      narrow += weight * (isa<LoadInst>(instruction) ? 0.25 : 1);
    else if (isa<BinaryOperator>(instruction))
      narrow += weight / 8;
  }
  return wide > 0 ? wide / (wide + narrow) : 0;
}

}  // namespace heddle::compiler
