#include "compiler/vectorize/vectorize.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/passes/debug_info.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/passes/steering.h"
#include "compiler/vectorize/cost.h"
#include "compiler/vectorize/deferred_atomics.h"
#include "compiler/vectorize/entry_point.h"
#include "compiler/vectorize/private_memory.h"
#include "compiler/vectorize/rounds.h"
#include "compiler/vectorize/scattered_updates.h"
#include "compiler/vectorize/split_vectors.h"
#include "compiler/vectorize/transposition.h"
#include "compiler/vectorize/waits.h"
#include "compiler/vectorize/wide_masks.h"
#include "compiler/vectorize/widen.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// No vector has this width. For tests, it asks for the treatment of a kernel that has wide vectors of its own.
constexpr uint32_t kInterleavedWidth = 3;
constexpr unsigned kLargestRival = 3000;  // Instructions.
constexpr unsigned kShortVectorLanes = 4;

bool exchanges_in_sub_groups(const Instruction& instruction) {
  const auto primitive = called_primitive(instruction);
  return primitive >= Primitive::SubGroupBallot && primitive <= Primitive::SubGroupBarrier;
}

PlanSettings choose_settings(const PreparedKernel& kernel, const VectorUnit& unit, Remarks& remarks) {
  PlanSettings settings{kernel.launch, unit};
  settings.free_groups = !kernel.info.observes_groups || kernel.launch.merged_size[0] != 0;
  const char* reason = nullptr;
  const bool exchanges = any_of(instructions(*kernel.function), exchanges_in_sub_groups);
  // Only a kernel that asks about its sub-groups can count on their progress. Checked mode needs real barriers.
  settings.in_fibers =
      kernel.info.uses_sub_groups && !kernel.launch.checked && give_way_in_waits(*kernel.function, exchanges);
  if (settings.in_fibers) remarks.add("a loop may wait for another sub-group, so the parts of a group take turns");
  if (exchanges)
    settings.sub_group_size = kernel.sub_group_size;
  else if (settings.in_fibers)
    reason = "each work-item may wait";
  else if (!kernel.options.optimise)
    reason = "the program was built with -cl-opt-disable";
  else if (kernel.launch.width == 1)
    reason = "as asked";
  else
    settings.own_vectors = kernel.launch.width == kInterleavedWidth ||
                           (kernel.launch.width == 0 && share_already_wide(*kernel.function, unit.lanes) > 0.5);
  settings.scalar = reason != nullptr;
  if (reason) remarks.add(Twine("width 1: ") + reason);
  settings.transposed = !settings.scalar && is_better_transposed(kernel);
  if (settings.transposed) {
    settings.launch = transposed(kernel.launch);
    remarks.add("lanes follow dimension 1, since that is the innermost index");
  }
  return settings;
}

/// Marks the stores to buffers that the kernel never reads. Far too large for the caches, they are best written past
/// them.
void mark_streaming_stores(Function& kernel) {
  SmallPtrSet<const MDNode*, 8> read;
  for (const Instruction& instruction : instructions(kernel))
    if (instruction.mayReadFromMemory()) read.insert(instruction.getMetadata(LLVMContext::MD_tbaa));
  for (Instruction& instruction : instructions(kernel))
    if (isa<StoreInst>(instruction) && tagged_space(instruction) == kGlobal &&
        !read.contains(instruction.getMetadata(LLVMContext::MD_tbaa)))
      instruction.setMetadata(kMayStream, MDNode::get(kernel.getContext(), {}));
}

void allow_widest_vectors(Module& module, const VectorUnit& unit) {
  for (Function& function : module)
    if (!function.isDeclaration()) function.addFnAttr("min-legal-vector-width", std::to_string(32 * unit.lanes));
}

/// Plans that take turns must not differ in anything that the program can see, even if it should not look.
bool may_have_rivals(const PreparedKernel& kernel, const PlanSettings& settings) {
  return !settings.scalar && !settings.own_vectors && settings.sub_group_size == 0 && kernel.launch.width == 0 &&
         !kernel.launch.checked && !kernel.options.relaxed_math && !kernel.info.uses_printf &&
         !kernel.info.enqueues_kernels && kernel.function->getInstructionCount() <= kLargestRival &&
         none_of(instructions(*kernel.function),
                 [](const Instruction& each) { return each.isVolatile() && !each.isAtomic(); });
}

struct Entry {
  Function* function;
  bool is_doubtful;
};

Expected<Entry> build_plan(const PreparedKernel& kernel, const PlanSettings& settings, Optimiser& optimiser,
                           Remarks& remarks, protocol::KernelCode& code) {
  const VectorUnit& unit = settings.unit;
  const bool optimise = kernel.options.optimise;
  const bool in_lanes = !settings.scalar && !settings.own_vectors;
  if (in_lanes) {
    // A store to one place in both arms of a branch then needs no masks.
    if (optimise) optimiser.run(*kernel.function, "gvn-hoist,mldst-motion,simplifycfg");
    split_vectors(*kernel.function, optimiser);
    tag_memory_objects(*kernel.function, kernel.info, kernel.launch);
  }
  if (optimise && !kernel.launch.checked && !settings.in_fibers) mark_deferrable_atomics(*kernel.function);
  DISubprogram* source = kernel.function->getSubprogram();
  Frame frame;
  Function* item_function = make_item_function(kernel, settings.transposed, frame);
  if (optimise)
    optimiser.run(*item_function, "early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce");
  if (!optimise) pin_debug_variables(*item_function);
  place_private_memory(*item_function, in_lanes, settings.in_fibers, frame);
  if (!optimise) redeclare_after_barriers(*item_function);
  const bool has_private_memory = frame.lane_bytes + frame.item_bytes > 0;

  if (kernel.launch.streaming && unit.has_streaming_stores) mark_streaming_stores(*item_function);
  std::vector<RegionPlan> plans;
  const std::vector<Region> regions = cut_into_regions(*item_function, frame, optimiser, remarks);
  for (const Region& region : regions) {
    if (optimise && (regions.size() > 1 || has_private_memory))
      optimiser.run(*region.function, "simplifycfg,early-cse,instcombine<no-verify-fixpoint>,adce");
    plans.push_back(plan_region(region, settings, optimiser, remarks));
    if (settings.sub_group_size != 0 && !plans.back().tree->valid())
      return failure("the kernel uses sub-groups, but its control flow could not be structured");
  }
  const bool is_doubtful = any_of(plans, [](const RegionPlan& plan) { return plan.is_doubtful; });
  Function* entry = build_entry_point(std::move(plans), frame, settings, optimiser, remarks, code);
  entry->setSubprogram(source);
  allow_widest_vectors(*entry->getParent(), unit);
  lower_thread_private_atomics(*entry);
  lower_deferred_atomics(*entry);

  if (!optimise) {
    pin_debug_variables(*entry);
    optimiser.run(*entry, "simplifycfg");
    return Entry{entry, false};
  }
  optimiser.run(
      *entry,
      "simplifycfg,sroa<modify-cfg>,adce,early-cse,reassociate,instcombine<no-verify-fixpoint>,jump-threading,"
      "simplifycfg,loop-mssa(licm),early-cse,sink");
  if (!unit.has_mask_registers && in_lanes) {
    carry_masks_wide(*entry);
    optimiser.run(*entry, "adce");
  }
  return Entry{entry, is_doubtful};
}

}  // namespace

Expected<std::vector<Function*>> vectorize_kernel(const PreparedKernel& kernel, const VectorUnit& unit,
                                                  Optimiser& optimiser, Remarks& remarks, protocol::KernelCode& code) {
  const PlanSettings settings = choose_settings(kernel, unit, remarks);
  if (kernel.options.optimise) code.worth_fixing = find_steering_arguments(*kernel.function, kernel.info);
  code.transposed = settings.transposed;
  if (settings.in_fibers) code.fiber_items = std::max(settings.sub_group_size, 1U);
  const auto copy_of = [](PreparedKernel original) {
    ValueToValueMapTy copies;
    original.function = CloneFunction(original.function, copies);
    return original;
  };
  const std::optional<PreparedKernel> spare =
      may_have_rivals(kernel, settings) ? std::optional(copy_of(kernel)) : std::nullopt;
  auto first = build_plan(kernel, settings, optimiser, remarks, code);
  if (!first) return first.takeError();
  std::vector<Function*> entries{first->function};
  if (!spare) return entries;

  SmallVector<PlanSettings, 2> rivals;
  const bool in_rounds = kernel.launch.dimensions <= 1 && run_far_strides_in_rounds(*spare->function, optimiser);
  if (in_rounds)
    rivals.push_back(settings);
  else if (first->is_doubtful)
    rivals.emplace_back(settings).second_choice = true;
  if (share_already_wide(*spare->function, kShortVectorLanes) > 0.2) rivals.emplace_back(settings).own_vectors = true;
  for (const PlanSettings& rival : rivals) {
    remarks.begin_plan(in_rounds
                           ? "or, if it proves faster, with the whole group keeping step in the loop that strides far:"
                           : "or, if it proves faster:");
    auto entry = build_plan(copy_of(*spare), rival, optimiser, remarks, code);
    if (!entry) return entry.takeError();
    entries.push_back(entry->function);
  }
  code.plans = entries.size();
  return entries;
}

}  // namespace heddle::compiler
