#include "compiler/vectorize/rewrite/give_way.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/base/primitives.h"
#include "compiler/vectorize/analysis/waits.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::HostService;
namespace {

/// One call for the whole fiber, by its first lane that is here.
void ask_host(HostService service, Instruction& before, Fiber fiber) {
  IRBuilder<> builder(&before);
  if (fiber == Fiber::SubGroup) {
    call_primitive(builder, Primitive::SubGroupBarrier);
    Value* present = call_primitive(builder, Primitive::SubGroupBallot, builder.getInt32(1));
    Value* first = builder.CreateBinaryIntrinsic(Intrinsic::cttz, present, builder.getFalse());
    Value* is_first = builder.CreateICmpEQ(call_primitive(builder, Primitive::SubGroupLane), first);
    Instruction* after = call_primitive(builder, Primitive::SubGroupBarrier);
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(is_first, after->getIterator(), false));
  }
  call_primitive(builder, Primitive::HostCall,
                 {builder.getInt32(static_cast<uint32_t>(service)), ConstantPointerNull::get(builder.getPtrTy())});
}

}  // namespace

void give_way_in_waits(Function& kernel, Fiber fiber) {
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<BasicBlock*, SmallVector<BasicBlock*>>> waits;
  for (const Loop* loop : loops.getLoopsInPreorder())
    if (may_wait(*loop)) loop->getLoopLatches(waits.emplace_back(loop->getHeader(), SmallVector<BasicBlock*>()).second);

  SmallVector<Instruction*> back_edges, barriers;
  for (const auto& [header, latches] : waits)
    back_edges.push_back(SplitBlockPredecessors(header, latches, "")->getTerminator());
  for (Instruction& instruction : instructions(kernel))
    if (called_primitive(instruction) == Primitive::Barrier) barriers.push_back(&instruction);
  for (Instruction* edge : back_edges) ask_host(HostService::GiveWay, *edge, fiber);
  for (Instruction* barrier : barriers) {
    ask_host(HostService::Barrier, *barrier, fiber);
    barrier->eraseFromParent();
  }
}

}  // namespace heddle::compiler
