#include "compiler/analysis/writes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// A relaxed update orders nothing. A relaxed load counts, since programs poll a flag with one and then read on.
bool may_acquire(const Instruction& access) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) return update->getOrdering() != AtomicOrdering::Monotonic;
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&access))
    return exchange->getMergedOrdering() != AtomicOrdering::Monotonic;
  return access.isAtomic();
}

}  // namespace

const Value* accessed_pointer(const Instruction& instruction) {
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) ? instruction.getOperand(0)
                                                            : getLoadStorePointerOperand(&instruction);
}

bool Writes::for_each_pointer(const Instruction& instruction, function_ref<void(const Value&)> visit) {
  if (!instruction.mayWriteToMemory() || isa<LifetimeIntrinsic>(instruction)) return true;
  if (const Value* pointer = accessed_pointer(instruction)) return visit(*pointer), !may_acquire(instruction);
  if (const auto* block = dyn_cast<MemIntrinsic>(&instruction)) return visit(*block->getRawDest()), true;
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return false;
  if (call->onlyAccessesInaccessibleMemory() || called_primitive(*call) == Primitive::Barrier ||
      exchanges_in_sub_group(*call))
    return true;
  const Function* callee = call->getCalledFunction();
  const Summary summary = callee && !callee->isDeclaration() ? summarise(*callee) : std::nullopt;
  for (const unsigned index : summary.value_or(SmallVector<unsigned, 4>())) visit(*call->getArgOperand(index));
  return summary.has_value();
}

Writes::Summary Writes::summarise(const Function& function) {
  if (const auto [known, is_new] = summaries_.try_emplace(&function); !is_new) return known->second;
  SmallVector<unsigned, 4> parameters;
  bool understood = true;
  const auto trace = [&](const Value& pointer) {
    SmallVector<const Value*> roots;
    getUnderlyingObjects(&pointer, roots, nullptr, 0);
    for (const Value* root : roots) {
      const auto* parameter = dyn_cast<Argument>(root);
      if (parameter && !is_contained(parameters, parameter->getArgNo())) parameters.push_back(parameter->getArgNo());
      understood &= parameter || isa<AllocaInst>(root);
    }
  };
  for (const Instruction& instruction : instructions(function))
    if (!for_each_pointer(instruction, trace) || !understood) return std::nullopt;
  return summaries_[&function] = parameters;
}

}  // namespace heddle::compiler
