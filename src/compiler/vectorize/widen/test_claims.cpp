#include "compiler/vectorize/widen/test_claims.h"

#include "compiler/analysis/writes.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/item/claims.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

Value* launch_of(WideValues& values) { return values.scalar(values.context.tree.function().getArg(kLaunch), 0); }

void report(WideValues& values, Value* wrong_lanes, unsigned part, const Mask& mask, const Twine& claim,
            const Instruction& subject) {
  if (!mask.empty()) wrong_lanes = values.builder.CreateLogicalAnd(mask[part], wrong_lanes);
  report_false_claim(values.builder, launch_of(values), values.builder.CreateOrReduce(wrong_lanes), claim, subject);
}

void test_shape(WideValues& values, Instruction& instruction, const Mask& mask) {
  IRBuilderBase& builder = values.builder;
  const Shape shape = values.shapes[&instruction];
  std::string claim;
  raw_string_ostream(claim) << shape;
  Type* type = shape.wraps                            ? builder.getInt32Ty()
               : instruction.getType()->isPointerTy() ? builder.getIntPtrTy(instruction.getDataLayout())
                                                      : instruction.getType();
  const auto as_number = [&](Value* value) {
    Type* wanted = value->getType()->getWithNewType(type);
    return builder.CreateTrunc(value->getType()->isPtrOrPtrVectorTy() ? addresses_as_integers(builder, value) : value,
                               wanted);
  };
  for (unsigned part = 0; part < values.block.rows * values.block.columns; ++part) {
    Value* real = widen_part(values, instruction, part, mask);
    if (!real) return;
    const uint64_t skipped = uint64_t{part} % values.block.columns * values.block.lanes;
    Value* claimed =
        builder.CreateAdd(values.splat(as_number(values.scalar(&instruction, part / values.block.columns))),
                          values.sequence(type, static_cast<int64_t>(skipped * shape.stride), shape.stride));
    Value* wrong = builder.CreateICmpNE(as_number(real), claimed);
    // Where its operands do overlap, the result is poison that nothing uses.
    if (const auto* sum = dyn_cast<PossiblyDisjointInst>(&instruction); sum && sum->isDisjoint())
      wrong =
          builder.CreateAnd(wrong, builder.CreateIsNull(builder.CreateAnd(values.vector(sum->getOperand(0), part),
                                                                          values.vector(sum->getOperand(1), part))));
    report(values, wrong, part, mask, claim, instruction);
  }
}

void test_alias_set(WideValues& values, Instruction& access, unsigned set, const Mask& mask) {
  IRBuilderBase& builder = values.builder;
  Value* claims = load_claims(builder, launch_of(values));
  const auto bound = [&](unsigned which) {
    Value* offset = builder.getInt64(sizeof(protocol::Claims) + (2 * set + which) * sizeof(uint64_t));
    return values.splat(
        builder.CreateLoad(builder.getIntPtrTy(access.getDataLayout()), builder.CreatePtrAdd(claims, offset)));
  };
  Value *begin = bound(0), *end = bound(1), *pointer = access.getOperand(isa<StoreInst>(access) ? 1 : 0);
  for (unsigned part = 0; part < values.parts_of(pointer); ++part) {
    Value* addresses = addresses_as_integers(builder, values.vector(pointer, part));
    report(values, builder.CreateOr(builder.CreateICmpULT(addresses, begin), builder.CreateICmpUGE(addresses, end)),
           part, mask, "this alias set", access);
  }
}

}  // namespace

void test_claims(WideValues& values, Instruction& instruction, const Mask& mask) {
  if (values.block.lanes == 1) return;
  if (const Whereabouts object = object_of(instruction);
      object && object->kind == MemoryObject::kAliasSet && accessed_pointer(instruction))
    test_alias_set(values, instruction, object->number, mask);
  const auto is_uniform = [&](const Value* operand) {
    return values.shapes[operand].is_uniform() && !values.shapes[operand].by_row;
  };
  if (values.shapes[&instruction].kind == Shape::Strided && instruction.getType()->isIntOrPtrTy() &&
      !isa<PHINode, FreezeInst>(instruction) && !instruction.mayReadOrWriteMemory() &&
      !all_of(instruction.operands(), is_uniform))
    test_shape(values, instruction, mask);
}

void test_run(WideValues& values, const AccessRun& run, const Mask& mask) {
  Value* first = getLoadStorePointerOperand(run.members.front());
  for (const auto [index, member] : drop_begin(enumerate(run.members)))
    for (unsigned part = 0; part < values.block.rows * values.block.columns; ++part)
      test_addresses(values, *member,
                     values.builder.CreatePtrAdd(values.vector(first, part),
                                                 values.builder.getInt64(index * element_size(*member))),
                     part, mask);
}

void test_addresses(WideValues& values, Instruction& access, Value* used, unsigned part, const Mask& mask) {
  Value* own = values.vector(getLoadStorePointerOperand(&access), part);
  IRBuilderBase& builder = values.builder;
  report(values, builder.CreateICmpNE(addresses_as_integers(builder, used), addresses_as_integers(builder, own)), part,
         mask, "these addresses", access);
}

}  // namespace heddle::compiler
