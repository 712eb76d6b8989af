#include "compiler/targets/gpu/layout.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <bit>
#include <cmath>

#include "compiler/analysis/steps.h"
#include "compiler/passes/memory_objects.h"
#include "protocol/gpu_abi.h"

namespace heddle::compiler::gpu {
using namespace llvm;
using protocol::kWarpSize;
namespace {

/// Between the 32 bytes that move together and the 128 that are looked up together.
constexpr double kLineBytes = 64;
/// The guess is rough, and rows are what the author had in mind.
constexpr double kLeastGain = 1.3;
constexpr uint64_t kWidestAccessBytes = 16;
constexpr uint32_t kSparseLanes = 8;
constexpr uint64_t kLeastSparseBytes = 2 << 10;  // For each work-item. Then at most four warps would fit.
constexpr uint64_t kLargestStack = 64 << 10;
constexpr unsigned kLongArithmetic = 300;  // Instructions.
constexpr unsigned kInstructionsPerLoad = 25;
constexpr unsigned kLoadsPerTexel = 2;  // The texture units are that much slower.

/// The cache lines that `across` x `down` work-items touch, if their address moves by these steps.
double lines_touched(double step_across, double step_down, double across, double down) {
  // Both cross rows of memory, so the range lies at an angle to them, and the lines are the rows that it spans.
  if (step_across > kLineBytes && step_down > kLineBytes) return (across + down) * 0.7;
  const auto along = [](double step, double count) { return std::clamp(count * step / kLineBytes, 1.0, count); };
  return along(step_across, across) * along(step_down, down);
}

WarpShape best_shape(const PreparedKernel& kernel) {
  if (kernel.info.cooperates || kernel.launch.local_size[1] < kTileHeight || !kernel.options.optimise)
    return WarpShape::Row;
  Function& function = *kernel.function;
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  Steps across(0, Steps::kSmooth), down(1, Steps::kSmooth);
  double row = 0, tile = 0, column = 0;
  for (Instruction& access : instructions(function)) {
    Value* pointer = getLoadStorePointerOperand(&access);
    if (!pointer || tagged_space(access) == kPrivate) continue;
    const double x = across.of(pointer), y = down.of(pointer);
    if (x == 0 && y == 0) continue;
    const double weight = std::pow(16.0, loops.getLoopDepth(access.getParent()));
    row += weight * lines_touched(x, y, kWarpSize, 1);
    tile += weight * lines_touched(x, y, kTileWidth, kTileHeight);
    column += weight * lines_touched(x, y, 1, kWarpSize);
  }
  if (kLeastGain * std::min(tile, column) >= row || has_plan(kernel.launch, protocol::kWarpsInRows))
    return WarpShape::Row;
  return column <= tile ? WarpShape::Column : WarpShape::Tile;
}

bool fetches_texel(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName().starts_with("heddle.fetch.");
}

/// The most work-items in a thread that are likely to pay.
uint32_t most_useful_width(const PreparedKernel& kernel, WarpShape shape) {
  if (kernel.info.uses_sub_groups || kernel.info.uses_printf || !kernel.options.optimise ||
      has_large_private_arrays(kernel))
    return 1;
  if (kernel.info.cooperates || has_plan(kernel.launch, protocol::kFullWidth)) return UINT32_MAX;
  Steps steps(shape == WarpShape::Column ? 1 : 0);
  unsigned loads = 0;
  for (Instruction& instruction : instructions(*kernel.function)) {
    loads += fetches_texel(instruction) ? kLoadsPerTexel : isa<LoadInst>(instruction);
    // The assembler joins a warp's atomics, but not once they are interleaved.
    if (isa<AtomicRMWInst>(instruction)) return 1;
    auto* store = dyn_cast<StoreInst>(&instruction);
    if (!store || tagged_space(*store) != kGlobal || shape == WarpShape::Tile) continue;
    // Stores that each fill a part of many lines are cheap only while few lines are open.
    const auto step = static_cast<uint64_t>(steps.of(store->getPointerOperand()));
    if (step > kWidestAccessBytes || (step != 0 && !std::has_single_bit(step))) return 1;
  }
  // Long arithmetic has little to share, and needs its registers.
  const unsigned size = kernel.function->getInstructionCount();
  return size > kLongArithmetic && size > kInstructionsPerLoad * loads ? 1 : UINT32_MAX;
}

bool comes_from_local_memory(const Value* root) {
  constexpr size_t kMostSteps = 32;
  SmallSetVector<const Value*, 8> values;
  values.insert(root);
  for (size_t next = 0; next < std::min(values.size(), kMostSteps); ++next) {
    const auto* instruction = dyn_cast<Instruction>(values[next]);
    if (isa_and_nonnull<LoadInst>(instruction) && tagged_space(*instruction) == kLocal) return true;
    if (instruction && !isa<LoadInst>(instruction)) values.insert_range(instruction->operand_values());
  }
  return false;
}

/// With a large table for each work-item, a multiprocessor holds only a warp or two. If they chase indices through the
/// tables, they wait on each load and on its bank conflicts. More warps with fewer lanes then wait side by side.
bool suits_sparse_warps(const PreparedKernel& kernel, uint32_t items) {
  if (items <= kSparseLanes || kernel.info.local_bytes < items * kLeastSparseBytes || kernel.info.uses_sub_groups ||
      protocol::gpu_block_threads(items, 1, kSparseLanes) > protocol::kGpuMaxThreads ||
      has_plan(kernel.launch, protocol::kPlain) || any_of(instructions(*kernel.function), may_count_on_warps))
    return false;
  return any_of(instructions(*kernel.function), [](const Instruction& load) {
    return isa<LoadInst>(load) && tagged_space(load) == kLocal && comes_from_local_memory(load.getOperand(0));
  });
}

}  // namespace

bool may_count_on_warps(const Instruction& instruction) {
  return instruction.isVolatile() || isa<FenceInst, AtomicCmpXchgInst>(instruction) ||
         (isa<LoadInst, StoreInst>(instruction) && instruction.isAtomic());
}

bool has_large_private_arrays(const PreparedKernel& kernel) { return kernel.info.private_bytes > kLargestStack; }

Layout choose_layout(const PreparedKernel& kernel, uint32_t width) {
  Layout layout{.shape = best_shape(kernel)};
  const auto& size = kernel.launch.local_size;
  if (suits_sparse_warps(kernel, size[0] * size[1] * size[2])) return {.group = size, .lanes = kSparseLanes};
  width = std::min(width, most_useful_width(kernel, layout.shape));
  for (layout.width = std::bit_floor(std::max(width, 1U));; layout.width /= 2) {
    layout.group = protocol::gpu_group_size(kernel.launch, kernel.info.observes_groups, layout.width);
    // Across the warp's direction if they can be: a stencil then shares rows, and a tile shares columns.
    const unsigned across = layout.shape == WarpShape::Column ? 0 : 1;
    layout.stacked = layout.group[across] % layout.width == 0 ? across : 1 - across;
    const bool divides = layout.group[layout.stacked] % layout.width == 0;
    if (layout.width == 1 || (divides && layout.threads() > 0 && layout.threads() % kWarpSize == 0)) break;
  }
  if (layout.shape == WarpShape::Tile &&
      (layout.threads_along(0) % kTileWidth != 0 || layout.threads_along(1) % kTileHeight != 0))
    layout.shape = WarpShape::Row;
  return layout;
}

}  // namespace heddle::compiler::gpu
