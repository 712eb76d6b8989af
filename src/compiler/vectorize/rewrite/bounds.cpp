#include "compiler/vectorize/rewrite/bounds.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::compiler {
using namespace llvm;
using namespace llvm::PatternMatch;
namespace {

/// Where `compare` has the value `holds`, the id is below `limit` + `extra`.
struct Guard {
  ICmpInst* compare;
  Value* limit;
  unsigned extra;
};

bool is_same_for_group(const Value* value, unsigned depth = 0) {
  if (const auto* parameter = dyn_cast<Argument>(value)) return parameter->getArgNo() > kLanes;
  const auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction) return true;
  return depth < 6 && can_compute_anywhere(*instruction) &&
         all_of(instruction->operands(), [&](const Value* operand) { return is_same_for_group(operand, depth + 1); });
}

void collect_guards(Value* condition, bool holds, const Value* id, SmallVectorImpl<Guard>& guards) {
  Value *a = nullptr, *b = nullptr;
  if (holds ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
            : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
    collect_guards(a, holds, id, guards);
    collect_guards(b, holds, id, guards);
    return;
  }
  CmpPredicate predicate;
  if (!match(condition, m_c_ICmp(predicate, m_ZExtOrSelf(m_Specific(id)), m_Value(b))) || !is_same_for_group(b)) return;
  const auto known = holds ? static_cast<CmpInst::Predicate>(predicate) : ICmpInst::getInversePredicate(predicate);
  if (ICmpInst::isLT(known) || ICmpInst::isLE(known) || (known == ICmpInst::ICMP_EQ && isa<ConstantInt>(b)))
    guards.push_back({cast<ICmpInst>(condition), b, ICmpInst::isLT(known) ? 0U : 1U});
}

SmallVector<Guard> guards_of(BasicBlock* block, const Value* id, const DominatorTree& dominators) {
  SmallVector<Guard> guards;
  for (const DomTreeNode* node = dominators[block]; node; node = node->getIDom()) {
    BasicBlock* before = node->getBlock()->getSinglePredecessor();
    const auto* branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
    if (branch && branch->isConditional())
      collect_guards(branch->getCondition(), branch->getSuccessor(0) == node->getBlock(), id, guards);
  }
  return guards;
}

Value* copy_expression(IRBuilderBase& builder, Value* value, Function& target) {
  if (const auto* parameter = dyn_cast<Argument>(value)) return target.getArg(parameter->getArgNo());
  const auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction) return value;
  SmallVector<Value*> operands;
  for (Value* operand : instruction->operands()) operands.push_back(copy_expression(builder, operand, target));
  auto* copy = cast<Instruction>(clone_anywhere(builder, *instruction, operands));
  copy->setDebugLoc({});
  return copy;
}

Function* extract_bound(Function& region, const Guard& guard, Argument* id) {
  LLVMContext& context = region.getContext();
  Function* function =
      Function::Create(FunctionType::get(Type::getInt64Ty(context), region.getFunctionType()->params(), false),
                       Function::InternalLinkage, "heddle.bound", region.getParent());
  IRBuilder<> builder(BasicBlock::Create(context, "", function));
  const bool is_signed = guard.compare->isSigned();
  Value* limit = builder.CreateFreeze(copy_expression(builder, guard.limit, *function));
  limit = builder.CreateIntCast(limit, builder.getInt64Ty(), is_signed);
  limit =
      builder.CreateBinaryIntrinsic(is_signed ? Intrinsic::smin : Intrinsic::umin, limit, builder.getInt64(INT32_MAX));
  builder.CreateRet(builder.CreateAdd(limit, builder.getInt64(guard.extra)));
  // Every work-item that still runs gets the answer that work-item 0 does.
  for (Use& operand : guard.compare->operands())
    if (match(operand.get(), m_ZExtOrSelf(m_Specific(id)))) operand.set(Constant::getNullValue(operand->getType()));
  return function;
}

Bound find_bound(Function& region, ArrayRef<BasicBlock*> effects, unsigned dimension, const DominatorTree& dominators) {
  Argument* id = region.getArg(kLocalId + dimension);
  uint64_t constant = 1;
  SmallVector<Guard> shared;
  for (BasicBlock* block : effects) {
    const SmallVector<Guard> guards = guards_of(block, id, dominators);
    uint64_t own = UINT64_MAX;
    for (const Guard& guard : guards)
      if (const auto* limit = dyn_cast<ConstantInt>(guard.limit))
        own = std::min(own, limit->getLimitedValue(INT32_MAX) + guard.extra);
    constant = std::max(constant, own);
    if (block == effects.front()) shared = guards;
    erase_if(shared, [&](const Guard& guard) {
      return none_of(guards,
                     [&](const Guard& other) { return other.compare == guard.compare && other.extra == guard.extra; });
    });
  }
  if (constant < INT32_MAX) return {constant};
  return {UINT64_MAX, shared.empty() ? nullptr : extract_bound(region, shared.back(), id)};
}

}  // namespace

std::array<Bound, 3> turn_guards_into_bounds(Function& region) {
  SmallSetVector<BasicBlock*, 8> effects;
  for (Instruction& instruction : instructions(region)) {
    const auto* store = dyn_cast<StoreInst>(&instruction);
    if (instruction.mayHaveSideEffects() && !(store && base_parameter(*store->getPointerOperand()) == kNext))
      effects.insert(instruction.getParent());
  }
  const DominatorTree dominators(region);
  std::array<Bound, 3> bounds;
  for (unsigned d = 0; d < 3; ++d) bounds[d] = find_bound(region, effects.getArrayRef(), d, dominators);
  return bounds;
}

}  // namespace heddle::compiler
