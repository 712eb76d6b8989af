#include "compiler/vectorize/vectorize.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/passes/debug_info.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/passes/steering.h"
#include "compiler/vectorize/cost.h"
#include "compiler/vectorize/entry_point.h"
#include "compiler/vectorize/private_memory.h"
#include "compiler/vectorize/scattered_updates.h"
#include "compiler/vectorize/split_vectors.h"
#include "compiler/vectorize/wide_masks.h"
#include "compiler/vectorize/widen.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// No vector has this width. For tests, it asks for the treatment of a kernel that has wide vectors of its own.
constexpr uint32_t kInterleavedWidth = 3;

bool exchanges_in_sub_groups(const Instruction& instruction) {
  const auto primitive = called_primitive(instruction);
  return primitive >= Primitive::SubGroupBallot && primitive <= Primitive::SubGroupBarrier;
}

PlanSettings choose_settings(const PreparedKernel& kernel, const VectorUnit& unit, Remarks& remarks) {
  PlanSettings settings{kernel.launch, unit};
  settings.free_groups = !kernel.info.observes_groups || kernel.launch.merged_size[0] != 0;
  const char* reason = nullptr;
  if (any_of(instructions(*kernel.function), exchanges_in_sub_groups))
    settings.sub_group_size = kernel.sub_group_size;
  else if (!kernel.options.optimise)
    reason = "the program was built with -cl-opt-disable";
  else if (kernel.launch.width == 1)
    reason = "as asked";
  else
    settings.own_vectors = kernel.launch.width == kInterleavedWidth ||
                           (kernel.launch.width == 0 && is_already_wide(*kernel.function, unit.lanes));
  settings.scalar = reason != nullptr;
  if (reason) remarks.add(Twine("width 1: ") + reason);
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

}  // namespace

Expected<Function*> vectorize_kernel(const PreparedKernel& kernel, const VectorUnit& unit, Optimiser& optimiser,
                                     Remarks& remarks, protocol::KernelCode& code) {
  const PlanSettings settings = choose_settings(kernel, unit, remarks);
  const bool optimise = kernel.options.optimise;
  const bool in_lanes = !settings.scalar && !settings.own_vectors;
  if (in_lanes) {
    split_vectors(*kernel.function, optimiser);
    tag_memory_objects(*kernel.function, kernel.info, kernel.launch);
  }
  if (optimise) code.worth_fixing = find_steering_arguments(*kernel.function, kernel.info);
  DISubprogram* source = kernel.function->getSubprogram();
  Frame frame;
  Function* item_function = make_item_function(kernel, frame);
  if (optimise)
    optimiser.run(*item_function, "early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce");
  if (!optimise) pin_debug_variables(*item_function);
  place_private_memory(*item_function, in_lanes, frame);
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
  Function* entry = build_entry_point(std::move(plans), frame, settings, optimiser, remarks, code);
  entry->setSubprogram(source);
  allow_widest_vectors(*entry->getParent(), unit);
  lower_thread_private_atomics(*entry);

  if (!optimise) {
    pin_debug_variables(*entry);
    optimiser.run(*entry, "simplifycfg");
    return entry;
  }
  optimiser.run(
      *entry,
      "simplifycfg,sroa<modify-cfg>,adce,early-cse,reassociate,instcombine<no-verify-fixpoint>,jump-threading,"
      "simplifycfg,loop-mssa(licm),early-cse,sink");
  if (!unit.has_mask_registers && in_lanes) {
    carry_masks_wide(*entry);
    optimiser.run(*entry, "adce");
  }
  return entry;
}

}  // namespace heddle::compiler
