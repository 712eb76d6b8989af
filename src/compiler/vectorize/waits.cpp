#include "compiler/vectorize/waits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/passes/memory_objects.h"
#include "compiler/primitives.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::HostService;
namespace {

/// Whether it expects just what it last saw in memory. It then fails only because another work-item has got on.
bool is_retried(const AtomicCmpXchgInst& exchange, const Loop& loop) {
  SmallSetVector<const Value*, 8> sources;
  sources.insert(exchange.getCompareOperand());
  bool is_refreshed = false;
  for (size_t next = 0; next < sources.size(); ++next) {
    const auto* source = dyn_cast<Instruction>(sources[next]);
    if (!source || !loop.contains(source)) continue;
    if (isa<PHINode, CastInst, ExtractValueInst>(source))
      sources.insert_range(source->operand_values());
    else if (source == &exchange || (isa<LoadInst>(source) && tagged_space(*source) != kPrivate))
      is_refreshed = true;
    else
      return false;
  }
  return is_refreshed;
}

bool may_wait(const Loop& loop) {
  const auto accesses = awaited_accesses(loop);
  return !accesses.empty() && none_of(accesses, [&](const Instruction* access) {
    const auto* exchange = dyn_cast<AtomicCmpXchgInst>(access);
    return exchange && is_retried(*exchange, loop);
  });
}

/// One call for the whole fiber, by its first lane that is here.
void ask_host(HostService service, Instruction& before, bool in_lanes) {
  IRBuilder<> builder(&before);
  if (in_lanes) {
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

SmallVector<const Instruction*> awaited_accesses(const Loop& loop) {
  SmallVector<const Instruction*> accesses;
  SmallSetVector<const Value*, 16> sources;
  for (const BasicBlock* block : loop.blocks())
    if (loop.isLoopExiting(block)) sources.insert(block->getTerminator());
  for (size_t next = 0; next < sources.size(); ++next) {
    const auto* source = dyn_cast<Instruction>(sources[next]);
    if (!source || !loop.contains(source)) continue;
    if (source->isAtomic() || source->isVolatile()) accesses.push_back(source);
    sources.insert_range(source->operand_values());
    if (const auto* phi = dyn_cast<PHINode>(source))
      for (const BasicBlock* from : phi->blocks()) sources.insert(from->getTerminator());
  }
  return accesses;
}

bool give_way_in_waits(Function& kernel, bool in_lanes) {
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<BasicBlock*, SmallVector<BasicBlock*>>> waits;
  for (const Loop* loop : loops.getLoopsInPreorder())
    if (may_wait(*loop)) loop->getLoopLatches(waits.emplace_back(loop->getHeader(), SmallVector<BasicBlock*>()).second);
  if (waits.empty()) return false;

  SmallVector<Instruction*> back_edges, barriers;
  for (const auto& [header, latches] : waits)
    back_edges.push_back(SplitBlockPredecessors(header, latches, "")->getTerminator());
  for (Instruction& instruction : instructions(kernel))
    if (called_primitive(instruction) == Primitive::Barrier) barriers.push_back(&instruction);
  for (Instruction* edge : back_edges) ask_host(HostService::GiveWay, *edge, in_lanes);
  for (Instruction* barrier : barriers) {
    ask_host(HostService::Barrier, *barrier, in_lanes);
    barrier->eraseFromParent();
  }
  return true;
}

}  // namespace heddle::compiler
