// With one lane to a part, values keep their own types, vectors included. The parts are then just several work-items
// whose instructions alternate, which hides their latency.
#include <llvm/Analysis/ValueTracking.h>

#include "compiler/vectorize/widener.h"

namespace heddle::compiler {
using namespace llvm;

void interleave_instruction(WideValues& values, Instruction& instruction, const Mask& mask) {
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
    for (Value* result : needs_guard ? values.choose(mask[part], run, skip, false) : run())
      values.add_vector(&instruction, result);
  }
}

}  // namespace heddle::compiler
