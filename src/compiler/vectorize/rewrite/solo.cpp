#include "compiler/vectorize/rewrite/solo.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <cmath>

#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/analysis/cost_table.h"
#include "compiler/vectorize/analysis/waits.h"
#include "compiler/vectorize/rewrite/deferred_atomics.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// One with no object goes through a pointer from memory, perhaps to memory that the host watches.
bool is_in_a_buffer(const Instruction& instruction) {
  const Whereabouts object = object_of(instruction);
  return object && object->space == kGlobal;
}

bool updates_a_buffer(const Instruction& instruction) {
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && is_in_a_buffer(instruction);
}

}  // namespace

uint32_t estimate_solo_gain(const PreparedKernel& kernel) {
  Function& function = *kernel.function;
  const protocol::KernelInfo& info = kernel.info;
  if (!kernel.launch.unwatched || kernel.launch.checked || !kernel.options.optimise || info.follows_pointers ||
      info.enqueues_kernels || none_of(instructions(function), updates_a_buffer) || has_waits(function) ||
      function.getInstructionCount() > cost::kTooLargeToCopy)
    return 0;
  const bool defers = !find_deferrable_atomics(function).empty();
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  double plain = 0, extra = 0;
  for (const Instruction& each : instructions(function)) {
    const double weight = std::pow(cost::kLoopTrips, loops.getLoopDepth(each.getParent()));
    if (!isa<PHINode, GetElementPtrInst, CastInst>(each)) plain += weight * cost::kScalarCycles;
    if (updates_a_buffer(each)) extra += weight * (defers ? cost::kDeferredCycles : cost::kLockedCycles);
  }
  const double gain = 1 + extra / plain;
  // Atomics slow down as more threads meet in them.
  const double needed = kernel.launch.threads / 2.0;
  return gain > std::max(needed, cost::kLeastSoloGain) ? static_cast<uint32_t>(gain) : 0;
}

void make_solo(Function& kernel) {
  for (Instruction& each : instructions(kernel)) {
    if (!is_in_a_buffer(each)) continue;
    if (updates_a_buffer(each)) setAtomicSyncScopeID(&each, SyncScope::SingleThread);
    if (auto* load = dyn_cast<LoadInst>(&each)) load->setVolatile(false);
  }
}

}  // namespace heddle::compiler
