#include "compiler/analysis/fixable_arguments.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr uint64_t kLongestUnrolledLoop = 32;
constexpr uint64_t kLargestShuffledStride = 16;

uint64_t largest_useful_value(Argument& argument, const LoopInfo& loops) {
  uint64_t largest = 0;
  SmallSetVector<Value*, 16> derived;
  derived.insert(&argument);
  for (size_t next = 0; next < derived.size(); ++next)
    for (const Use& use : derived[next]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (user->isIntDivRem() && use.getOperandNo() == 1) return UINT64_MAX;
      const Loop* loop = loops.getLoopFor(user->getParent());
      if (isa<BranchInst>(user) && loop && loop->isLoopExiting(user->getParent()))
        largest = std::max(largest, kLongestUnrolledLoop);
      if (user->getOpcode() == Instruction::Mul)
        largest = std::max(largest, kLargestShuffledStride);
      else if (isa<BinaryOperator, CastInst, ICmpInst, SelectInst, FreezeInst, MinMaxIntrinsic>(user))
        derived.insert(user);
    }
  return largest;
}

}  // namespace

std::vector<protocol::FixedArgument> find_fixable_arguments(Function& kernel, const protocol::KernelInfo& info) {
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  std::vector<protocol::FixedArgument> found;
  for (Argument& argument : kernel.args())
    if (info.arguments[argument.getArgNo()].is_integer)
      if (const uint64_t largest = largest_useful_value(argument, loops))
        found.push_back({argument.getArgNo(), largest});
  return found;
}

}  // namespace heddle::compiler
