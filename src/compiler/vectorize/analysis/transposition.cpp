#include "compiler/vectorize/analysis/transposition.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <cmath>

#include "compiler/analysis/steps.h"
#include "compiler/base/primitives.h"
#include "compiler/vectorize/analysis/cost_table.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr double kClearGain = 1.15;

/// In cycles of a full vector.
struct Accesses {
  double whole = 0;     ///< Those that take as long with fewer lanes.
  double by_lanes = 0;  ///< Gathers.

  double all() const { return whole + by_lanes; }
};

double weight_of(const Instruction& instruction, const LoopInfo& loops) {
  return std::pow(cost::kLoopTrips, loops.getLoopDepth(instruction.getParent()));
}

/// Infinite if no access depends on the dimension, which the launch may then not have.
Accesses accesses_along(unsigned dimension, Function& kernel, const LoopInfo& loops) {
  Steps steps(dimension);
  Accesses total;
  bool moves = false;
  for (Instruction& access : instructions(kernel)) {
    Value* pointer = getLoadStorePointerOperand(&access);
    if (!pointer) continue;
    const double step = steps.of(pointer);
    // In loads of one vector: a broadcast, a shuffle of a few, one for each cache line, or a gather.
    const double loads = step == 0 ? 0.25 : step <= 16 ? 1 : step <= 64 ? 4 : cost::kGather.cycles;
    moves |= step != 0;
    (step <= 16 ? total.whole : total.by_lanes) += loads * weight_of(access, loops);
  }
  return moves ? total : Accesses{INFINITY};
}

double arithmetic_of(Function& kernel, const LoopInfo& loops) {
  double cycles = 0;
  for (const Instruction& each : instructions(kernel))
    if (isa<FPMathOperator>(each) && !isa<PHINode>(each)) cycles += cost::kMultiply.cycles * weight_of(each, loops);
  return cycles;
}

/// How many vectors it takes to fill `lanes`, along a dimension of this size, or 0 if that is unknown.
double vectors_for(unsigned lanes, uint64_t size) {
  return size == 0 || size >= lanes ? 1 : lanes / static_cast<double>(size);
}

}  // namespace

bool is_better_transposed(const PreparedKernel& kernel, unsigned lanes) {
  const protocol::LaunchClass& launch = kernel.launch;
  const uint64_t height = launch.local_size[1] ? launch.local_size[1] : launch.global_size[1];
  // Lanes, which collectives use too, checked mode's reports and the host's services know which dimension is first.
  const auto uses_lanes = [](const Instruction& each) {
    return exchanges_in_sub_group(each) || called_primitive(each) == Primitive::SubGroupLane;
  };
  if (launch.dimensions == 1 || (height != 0 && height < protocol::kFewestLanes) ||
      any_of(instructions(*kernel.function), uses_lanes) || launch.checked || kernel.info.enqueues_kernels ||
      kernel.info.uses_printf)
    return false;
  const DominatorTree dominators(*kernel.function);
  const LoopInfo loops(dominators);
  const Accesses first = accesses_along(0, *kernel.function, loops),
                 second = accesses_along(1, *kernel.function, loops);
  if (!std::isfinite(first.all())) return false;
  const double arithmetic = arithmetic_of(*kernel.function, loops);
  const auto cycles = [&](const Accesses& accesses, uint64_t size) {
    return accesses.by_lanes + (accesses.whole + arithmetic) * vectors_for(lanes, size);
  };
  // A row may be too short to fill a vector, where a column is not.
  if (launch.local_size[1] > launch.local_size[0] && launch.local_size[0] >= protocol::kFewestLanes &&
      launch.local_size[0] < lanes && kClearGain * cycles(second, height) < cycles(first, launch.local_size[0]))
    return true;
  // Shorter vectors may lose more in arithmetic than their accesses gain.
  const unsigned now = launch.local_size[0] != 0 ? std::min(lanes, launch.local_size[0]) : lanes;
  return 2 * second.all() < first.all() && arithmetic * (vectors_for(now, height) - 1) <= first.all() - second.all();
}

protocol::LaunchClass transposed(protocol::LaunchClass launch) {
  std::swap(launch.local_size[0], launch.local_size[1]);
  std::swap(launch.global_size[0], launch.global_size[1]);
  launch.row_multiple = launch.local_size[0] ? launch.local_size[0] & -launch.local_size[0] : 1;
  return launch;
}

}  // namespace heddle::compiler
