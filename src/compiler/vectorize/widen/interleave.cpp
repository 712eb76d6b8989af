// With one lane to a part, values keep their own types, vectors included. The parts are then just several work-items
// whose instructions alternate, which hides their latency. Short vectors of neighbours can also share a register.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/vectorize/widen/widener.h"

namespace heddle::compiler {
using namespace llvm;

namespace {

/// Whether neighbouring work-items load or store neighbouring vectors, with no gaps.
bool is_dense(const Instruction& access, const ShapeAnalysis& shapes, const protocol::LaunchClass& launch) {
  const Shape shape = shapes[getLoadStorePointerOperand(&access)];

  return !access.isVolatile() && shape.kind == Shape::Strided && (!shape.wraps || is_in_small_object(access, launch)) &&
         shape.stride == static_cast<int64_t>(getLoadStoreType(&access)->getPrimitiveSizeInBits() / 8) &&
         !getLoadStoreType(&access)->isIntOrIntVectorTy(1);
}

bool can_pack(const WideValues& values, const Instruction& instruction) {
  const Value* result = isa<StoreInst>(instruction) ? instruction.getOperand(0) : &instruction;
  if (!values.packs(result)) return false;
  if (isa<LoadInst, StoreInst>(instruction)) return is_dense(instruction, values.shapes, values.context.kernel.launch);
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (call ? !isTriviallyVectorizable(call->getIntrinsicID())
           : !isa<BinaryOperator, UnaryOperator, CmpInst, CastInst, SelectInst, FreezeInst, ShuffleVectorInst>(
                 instruction))
    return false;
  return all_of(call ? call->args() : instruction.operands(),
                [&](const Value* operand) { return values.packs(operand); });
}

SmallVector<int> repeated_order(const ShuffleVectorInst& shuffle, int pack) {
  const int length = static_cast<int>(cast<FixedVectorType>(shuffle.getOperand(0)->getType())->getNumElements());
  SmallVector<int> order;
  for (int item = 0; item < pack; ++item)
    for (const int index : shuffle.getShuffleMask())
      order.push_back(index < 0 ? index : (index / length * pack + item) * length + index % length);
  return order;
}

/// One instruction for the work-items from `part` on that share a register.
Instruction* emit_packed(WideValues& values, Instruction& instruction, unsigned part) {
  const unsigned pack = values.block.pack, columns = values.block.columns;
  const auto operand = [&](unsigned index) { return values.packed(instruction.getOperand(index), part); };
  if (Value* pointer = getLoadStorePointerOperand(&instruction)) {
    Value* start =
        values.advance(values.scalar(pointer, part / columns), part % columns * values.shapes[pointer].stride);
    Instruction* access =
        isa<StoreInst>(instruction)
            ? cast<Instruction>(values.builder.CreateAlignedStore(operand(0), start, Align(1)))
            : values.builder.CreateAlignedLoad(packed_type(instruction.getType(), pack), start, Align(1));
    access->copyMetadata(instruction, {LLVMContext::MD_tbaa});
    return access;
  }
  if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
    Value *first = operand(0), *second = operand(1);
    return values.builder.Insert(
        new ShuffleVectorInst(first, second, repeated_order(*shuffle, static_cast<int>(pack))));
  }
  Type* type = packed_type(instruction.getType(), pack);
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
    Values arguments;
    for (unsigned i = 0; i < call->arg_size(); ++i) arguments.push_back(operand(i));
    return values.builder.CreateIntrinsic(type, call->getIntrinsicID(), arguments,
                                          isa<FPMathOperator>(call) ? &instruction : nullptr);
  }
  Instruction* copy = instruction.clone();
  copy->mutateType(type);
  for (Use& use : copy->operands()) use.set(operand(use.getOperandNo()));
  return values.builder.Insert(copy);
}

}  // namespace

void interleave_instruction(WideValues& values, Instruction& instruction, const Mask& mask) {
  if (mask.empty() && can_pack(values, instruction)) {
    for (unsigned part = 0; part < values.parts_of(&instruction); part += values.block.pack)
      values.add_packed(&instruction, emit_packed(values, instruction, part));
    return;
  }
  const bool needs_guard =
      !mask.empty() && (instruction.mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(&instruction));
  for (unsigned part = 0; part < values.parts_of(&instruction); ++part) {
    Instruction* copy = instruction.clone();
    for (Use& operand : copy->operands()) operand.set(values.vector(operand.get(), part));
    const auto results = [&](Value* value) { return copy->getType()->isVoidTy() ? Values() : Values{value}; };
    const auto run = [&] { return results(values.builder.Insert(copy)); };
    const auto skip = [&] {
      return copy->getType()->isVoidTy() ? Values() : Values{PoisonValue::get(copy->getType())};
    };
    for (Value* result : needs_guard ? values.choose(mask[part], run, skip) : run())
      values.add_vector(&instruction, result);
  }
}

}  // namespace heddle::compiler
