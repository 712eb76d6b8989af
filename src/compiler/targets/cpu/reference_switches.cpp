#include "compiler/targets/cpu/reference_switches.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/base/ensure.h"
#include "compiler/base/module_io.h"
#include "compiler/base/primitives.h"
#include "protocol/reference_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

using protocol::HostService;

Value* ask_host(IRBuilderBase& builder, HostService service, Value* request = nullptr) {
  return call_primitive(builder, Primitive::HostCall,
                        {builder.getInt32(static_cast<uint32_t>(service)),
                         request ? request : ConstantPointerNull::get(builder.getPtrTy())});
}

/// Afterwards a place in the kernel says how far a work-item has got.
void inline_exchanges(Function& kernel) {
  for (bool any = true; any;) {
    SetVector<CallBase*> calls;
    for (Function& function : *kernel.getParent())
      if (&function != &kernel && any_of(instructions(function), exchanges_in_sub_group))
        for (User* user : function.users()) calls.insert(cast<CallBase>(user));
    for (CallBase* call : calls) {
      InlineFunctionInfo info;
      ensure(InlineFunction(*call, info).isSuccess(), "a function that uses sub-groups can be inlined");
    }
    keep_only_reachable(&kernel);
    any = !calls.empty();
  }
}

/// Nobody starts the next round of a loop while another is still in this one.
void meet_at_back_edges(Function& kernel) {
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<BasicBlock*, SmallVector<BasicBlock*>>> rounds;
  for (const Loop* loop : loops.getLoopsInPreorder())
    if (any_of(loop->blocks(), [](const BasicBlock* block) { return any_of(*block, exchanges_in_sub_group); }))
      loop->getLoopLatches(rounds.emplace_back(loop->getHeader(), SmallVector<BasicBlock*>()).second);
  for (const auto& [header, latches] : rounds) {
    IRBuilder<> builder(SplitBlockPredecessors(header, latches, "")->getTerminator());
    call_primitive(builder, Primitive::SubGroupBarrier);
  }
}

/// Each block after those that lead to it, and each loop in one piece.
SmallVector<BasicBlock*> in_program_order(Function& kernel) {
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  const ReversePostOrderTraversal<Function*> traversal(&kernel);
  SmallVector<BasicBlock*> blocks(traversal.begin(), traversal.end());
  DenseMap<const BasicBlock*, std::vector<size_t>> paths;  // The numbers of the headers around a block, then its own.
  for (const auto [number, block] : enumerate(blocks)) {
    const Loop* loop = loops.getLoopFor(block);
    if (loops.isLoopHeader(block)) loop = loop->getParentLoop();
    std::vector<size_t> path = loop ? paths[loop->getHeader()] : std::vector<size_t>();
    path.push_back(number);
    paths[block] = std::move(path);
  }
  sort(blocks, [&](const BasicBlock* a, const BasicBlock* b) { return paths[a] < paths[b]; });
  return blocks;
}

void lower_exchange(CallInst& call, uint32_t position) {
  IRBuilder<> builder(&call);
  Type* type = ArrayType::get(builder.getInt32Ty(), sizeof(protocol::Exchange) / sizeof(uint32_t));
  Value* request = new AllocaInst(type, 0, "", call.getFunction()->getEntryBlock().begin());
  builder.CreateStore(builder.getInt32(position), request);
  for (const auto [index, operand] : enumerate(call.args()))
    builder.CreateStore(operand, builder.CreateConstGEP2_32(type, request, 0, index + 1));
  Value* answer = ask_host(builder, HostService::Exchange, request);
  if (called_primitive(call) == Primitive::SubGroupBallot) answer = builder.CreateLShr(answer, 32);
  if (!call.getType()->isVoidTy()) call.replaceAllUsesWith(builder.CreateTrunc(answer, call.getType()));
  call.eraseFromParent();
}

}  // namespace

void switch_at_synchronisation(Function& kernel) {
  inline_exchanges(kernel);
  meet_at_back_edges(kernel);
  uint32_t position = 0;
  for (BasicBlock* block : in_program_order(kernel))
    for (Instruction& instruction : make_early_inc_range(*block))
      if (exchanges_in_sub_group(instruction)) lower_exchange(cast<CallInst>(instruction), position++);
  for (Function& function : *kernel.getParent())
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (called_primitive(instruction) != Primitive::Barrier) continue;
      IRBuilder<> builder(&instruction);
      ask_host(builder, HostService::Barrier);
      instruction.eraseFromParent();
    }
}

void switch_after_polling(Function& function) {
  for (Instruction& access : instructions(function)) {
    if (access.getType()->isVoidTy() || !(access.isAtomic() || access.isVolatile())) continue;
    IRBuilder<> builder(access.getNextNode());
    ask_host(builder, HostService::GiveWay);
  }
}

}  // namespace heddle::compiler
