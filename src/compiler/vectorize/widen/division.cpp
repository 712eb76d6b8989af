// No CPU divides vectors of integers.
#include "compiler/passes/quotients.h"
#include "compiler/vectorize/widen/widener.h"

namespace heddle::compiler {
using namespace llvm;

Value* widen_division(WideValues& values, Instruction::BinaryOps opcode, Value* a, Value* b, Value* mask) {
  IRBuilderBase& builder = values.builder;
  if (isa<Constant>(b)) return builder.CreateBinOp(opcode, a, b);
  const unsigned bits = a->getType()->getScalarSizeInBits();
  // With narrow registers, the scalar divider is quicker for 64 bits.
  if (bits > 32 && (bits != 64 || values.context.kernel.unit.lanes < 8)) {
    if (!mask) return builder.CreateBinOp(opcode, a, b);
    return builder.CreateBinOp(opcode, builder.CreateFreeze(a),
                               builder.CreateSelect(mask, b, ConstantInt::get(a->getType(), 1)));
  }
  return divide_through_reals(builder, opcode, a, b);
}

}  // namespace heddle::compiler
