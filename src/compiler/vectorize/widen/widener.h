#pragma once
#include <llvm/IR/IRBuilder.h>

#include "compiler/vectorize/plan/access_plan.h"
#include "compiler/vectorize/widen/widen.h"

/// The parts of widen(). A block has `rows * columns` parts, each one vector; part p is in row p / columns.
namespace heddle::compiler {

using Values = llvm::SmallVector<llvm::Value*, 4>;

/// One vector of i1 for each column. Empty if all lanes are on. Code runs only if some lane is, unless it is pure.
using Mask = Values;

/// The vector type that holds `type` for each lane. An aggregate or a vector becomes a struct of them.
/// For one lane it is `type` itself.
llvm::Type* wide_type(llvm::Type* type, unsigned lanes);

/// The vector type that holds `pack` values of a vector type, one after the other.
inline llvm::Type* packed_type(llvm::Type* type, unsigned pack) {
  return llvm::FixedVectorType::get(type->getScalarType(),
                                    llvm::cast<llvm::FixedVectorType>(type)->getNumElements() * pack);
}

enum class Odds : uint8_t { Even, Likely };

/// What each value of the item function has become.
class WideValues {
 public:
  WideValues(llvm::IRBuilderBase& builder, const WidenContext& context)
      : builder(builder), context(context), shapes(context.shapes), block(shapes.mapping().block) {}

  unsigned rows_of(const llvm::Value* value) const { return shapes[value].by_row ? block.rows : 1; }
  unsigned parts_of(const llvm::Value* value) const { return rows_of(value) * block.columns; }

  /// Lane 0 of a row, for a strided value.
  llvm::Value* scalar(llvm::Value* value, unsigned row) const;
  llvm::Value* vector(llvm::Value* value, unsigned part);
  /// One lane of one part, computed in scalar code where that is cheaper than extracting it.
  llvm::Value* lane(llvm::Value* value, unsigned part, unsigned index);
  /// Whether the value's parts go side by side in registers, and the register that starts at `part`.
  bool packs(const llvm::Value* value) const {
    return block.pack > 1 && value->getType()->isVectorTy() && value->getType()->getScalarSizeInBits() > 0;
  }
  llvm::Value* packed(llvm::Value* value, unsigned part);
  void add_packed(const llvm::Value* value, llvm::Value* packed) { packs_[value].push_back(packed); }
  void add_scalar(const llvm::Value* value, llvm::Value* scalar) { scalars_[value].push_back(scalar); }
  void add_vector(const llvm::Value* value, llvm::Value* vector) { vectors_[value].push_back(vector); }

  llvm::Value* splat(llvm::Value* scalar);
  llvm::Value* advance(llvm::Value* scalar, int64_t by);
  /// The vector (first, first + step, ...).
  llvm::Constant* sequence(llvm::Type* type, int64_t first, int64_t step) const;
  llvm::Value* extract(llvm::Value* wide, llvm::Type* type, unsigned index);
  llvm::Value* insert(llvm::Value* wide, llvm::Value* scalar, unsigned index);
  llvm::Value* blend(llvm::Value* condition, llvm::Value* yes, llvm::Value* no);

  llvm::Value* any(const Mask& mask);
  /// An i64 with a bit for each lane of a row.
  llvm::Value* bits(const Mask& mask);
  /// A variable in the function's frame, which later passes promote.
  llvm::AllocaInst* variable(llvm::Type* type);
  llvm::BasicBlock* new_block();
  /// Emits `if (condition) yes else no`, and merges what they return.
  Values choose(llvm::Value* condition, llvm::function_ref<Values()> yes, llvm::function_ref<Values()> no,
                Odds odds = Odds::Even);

  llvm::IRBuilderBase& builder;
  const WidenContext& context;
  const ShapeAnalysis& shapes;
  const Block block;

 private:
  llvm::DenseMap<const llvm::Value*, Values> scalars_, vectors_, packs_;
  llvm::DenseMap<std::pair<llvm::BasicBlock*, llvm::Value*>, llvm::Value*> splats_;
};

/// Any instruction but a phi, a terminator and a plain access whose operands differ between lanes.
void widen_instruction(WideValues& values, llvm::Instruction& instruction, const Mask& mask);

/// Addresses as integers, behind an identity that InstCombine does not see through. Given a comparison or a
/// difference of vectors of addresses with one scalar base, LLVM 22's replaces that base by a vector: invalid IR.
llvm::Value* addresses_as_integers(llvm::IRBuilderBase& builder, llvm::Value* addresses);

/// One part of a pure instruction, from its operands' vectors. Null if it has no vector form.
llvm::Value* widen_part(WideValues& values, llvm::Instruction& instruction, unsigned part, const Mask& mask);

/// A quotient or a remainder, for one part. `mask` may be null.
llvm::Value* widen_division(WideValues& values, llvm::Instruction::BinaryOps opcode, llvm::Value* a, llvm::Value* b,
                            llvm::Value* mask);

/// Plain loads or stores, at the run's leader.
void widen_accesses(WideValues& values, const AccessRun& run, const AccessPlan& plan, const Mask& mask);

/// Any varying instruction but a phi or a terminator, in a block with one lane to a part.
void interleave_instruction(WideValues& values, llvm::Instruction& instruction, const Mask& mask);

/// Runs the instruction once for each lane that is on. Works for anything.
void run_lane_by_lane(WideValues& values, llvm::Instruction& instruction, const Mask& mask);

/// Calls `body` with the i64 number of each lane whose bit is set, in a loop.
void for_each_set_bit(WideValues& values, llvm::Value* bits, llvm::function_ref<void(llvm::Value*)> body);

}  // namespace heddle::compiler
