#include "compiler/vectorize/vectorize.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/fixable_arguments.h"
#include "compiler/passes/debug_info.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/analysis/cost_table.h"
#include "compiler/vectorize/item/private_memory.h"
#include "compiler/vectorize/plan/draft.h"
#include "compiler/vectorize/region_stages.h"
#include "compiler/vectorize/rewrite/deferred_atomics.h"
#include "compiler/vectorize/rewrite/give_way.h"
#include "compiler/vectorize/rewrite/local_fields.h"
#include "compiler/vectorize/rewrite/rounds.h"
#include "compiler/vectorize/rewrite/scattered_updates.h"
#include "compiler/vectorize/rewrite/solo.h"
#include "compiler/vectorize/rewrite/split_vectors.h"
#include "compiler/vectorize/rewrite/streaming_stores.h"
#include "compiler/vectorize/widen/entry_point.h"
#include "compiler/vectorize/widen/short_chains.h"
#include "compiler/vectorize/widen/wide_masks.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

void remark_on(const KernelPlan& plan, Remarks& remarks) {
  if (plan.in_fibers) remarks.add("a loop may wait for another sub-group, so the parts of a group take turns");
  if (plan.approach == Approach::OneItem) remarks.add(Twine("width 1: ") + plan.why_one_item);
  if (plan.transposed)
    remarks.add("lanes follow dimension 1, which is the innermost index or the longer side of a group");
}

std::vector<uint16_t> unwritten_sets(const Function& kernel) {
  std::vector<uint16_t> sets;
  for (const Instruction& load : instructions(kernel))
    if (const Whereabouts object = object_of(load); object && object->kind == MemoryObject::kAliasSet &&
                                                    load.hasMetadata(LLVMContext::MD_invariant_load) &&
                                                    !is_contained(sets, object->number))
      sets.push_back(object->number);
  return sets;
}

PreparedKernel copy_of(PreparedKernel original) {
  ValueToValueMapTy copies;
  original.function = CloneFunction(original.function, copies);
  return original;
}

/// Deletes the kernel.
Function& lower_to_item_function(const PreparedKernel& kernel, const KernelPlan& plan, Pipeline& pipeline,
                                 Frame& frame) {
  const bool optimise = kernel.options.optimise, in_lanes = plan.approach == Approach::Lanes;
  if (plan.is_solo) pipeline.run("make-solo", [&] { make_solo(*kernel.function); });
  if (in_lanes) {
    // A store to one address in both arms of a branch then needs no masks.
    if (optimise) pipeline.optimise("merge-arms", *kernel.function, "gvn-hoist,mldst-motion,simplifycfg");
    pipeline.run("split-vectors", [&] { split_vectors(*kernel.function, pipeline.optimiser); });
    if (optimise && !kernel.launch.checked && kernel.launch.local_size == std::array<uint32_t, 3>{1, 1, 1})
      pipeline.optimise("local-fields", [&] { split_local_fields(*kernel.function); });
    pipeline.optimise("tag-memory-objects", [&] { tag_memory_objects(*kernel.function, kernel.info, kernel.launch); });
  }
  if (!plan.is_solo && optimise && kernel.launch.unwatched && !kernel.launch.checked && !plan.in_fibers)
    pipeline.optimise("defer-atomics", [&] { mark_deferrable_atomics(*kernel.function); });
  Function* item = nullptr;
  pipeline.run("item-function", [&] { item = make_item_function(kernel, plan.transposed, frame); });
  if (optimise)
    pipeline.optimise("tidy-item", *item,
                      "early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce");
  pipeline.run("private-memory", [&] {
    if (!optimise) pin_debug_variables(*item);
    place_private_memory(*item, {.interleaved = in_lanes, .all_lasting = plan.in_fibers}, frame);
    if (!optimise) redeclare_after_barriers(*item);
  });
  if (kernel.launch.streaming && plan.unit.has_streaming_stores())
    pipeline.optimise("streaming-stores", [&] { mark_streaming_stores(*item); });
  return *item;
}

void finish_entry(Function& entry, const KernelPlan& plan, const CodeOptions& options, Pipeline& pipeline) {
  for (Function& function : *entry.getParent())
    if (!function.isDeclaration()) function.addFnAttr("min-legal-vector-width", std::to_string(32 * plan.unit.lanes));
  pipeline.run("plain-local-atomics", [&] { lower_thread_private_atomics(entry); });
  pipeline.optimise("atomic-table", [&] { lower_deferred_atomics(entry); });
  if (!options.optimise)
    return pipeline.run("pin-variables", [&] {
      pin_debug_variables(entry);
      pipeline.optimiser.run(entry, "simplifycfg");
    });
  pipeline.optimise(
      "tidy-entry", entry,
      "simplifycfg,sroa<modify-cfg>,adce,early-cse,reassociate,instcombine<no-verify-fixpoint>,jump-threading,"
      "simplifycfg,loop-mssa(licm),early-cse,sink");
  // A loop that swaps until it succeeds runs once, if no other thread writes.
  if (plan.is_solo)
    pipeline.optimise("drop-retries", entry,
                      "instcombine<no-verify-fixpoint>,loop(loop-deletion),simplifycfg,instsimplify");
  if (!plan.unit.has_mask_registers && plan.approach == Approach::Lanes)
    pipeline.optimise("wide-masks", [&] {
      carry_masks_wide(entry);
      pipeline.optimiser.run(entry, "adce");
    });
  pipeline.optimise("shorten-chains", [&] { shorten_chains(entry); });
}

struct Entry {
  Function* function;
  bool is_doubtful;
};

Expected<Entry> build_entry(const PreparedKernel& kernel, const KernelPlan& plan, Pipeline& pipeline,
                            protocol::KernelCode& code) {
  if (pipeline.controls.plans) pipeline.log << "plan: " << plan << "\n";
  DISubprogram* source = kernel.function->getSubprogram();
  Frame frame;
  Function& item = lower_to_item_function(kernel, plan, pipeline, frame);
  const bool has_private_memory = frame.lane_bytes + frame.item_bytes > 0;
  std::vector<Region> regions;
  pipeline.run("regions", [&] { regions = cut_into_regions(item, frame, pipeline); });

  std::vector<RegionPlan> plans;
  for (const auto& [index, region] : enumerate(regions)) {
    if (kernel.options.optimise && (regions.size() > 1 || has_private_memory))
      pipeline.optimise("tidy-region", *region.function, "simplifycfg,early-cse,instcombine<no-verify-fixpoint>,adce");
    plans.push_back(prepare_region(region, plan, pipeline));
    if (pipeline.controls.plans)
      print(pipeline.log << "region " << index << ": ", plans.back(), plan, pipeline.optimiser);
    if (plan.sub_group_size != 0 && plans.back().blocks.largest().size() != plan.sub_group_size)
      return failure("the kernel uses sub-groups, but its control flow could not be structured");
  }
  Entry entry{nullptr, any_of(plans, [](const RegionPlan& each) { return each.is_doubtful; })};
  pipeline.run("widen", [&] {
    entry.function = build_entry_point(plans, frame, plan, pipeline, code);
    entry.function->setSubprogram(source);
  });
  finish_entry(*entry.function, plan, kernel.options, pipeline);
  return entry;
}

struct Rival {
  KernelPlan plan;
  const char* remark;
};

/// May rewrite `spare`, which they are built from.
SmallVector<Rival, 2> plan_rivals(const PreparedKernel& spare, const KernelPlan& plan, bool is_doubtful,
                                  Pipeline& pipeline) {
  bool in_rounds = false;
  if (spare.launch.dimensions <= 1 && private_bytes(*spare.function) <= cost::kMostRoundBytes)
    pipeline.optimise("rounds", [&] { in_rounds = run_far_strides_in_rounds(*spare.function, pipeline.optimiser); });
  const Rival model{
      plan, in_rounds ? "or, if it proves faster, with the whole group keeping step in the loop that strides far:"
                      : "or, if it proves faster:"};
  SmallVector<Rival, 2> rivals;
  if (in_rounds)
    rivals.push_back(model);
  else if (is_doubtful)
    rivals.emplace_back(model).plan.second_choice = true;
  if (share_already_wide(*spare.function, protocol::kFewestLanes) > cost::kPartlyWide)
    rivals.emplace_back(model).plan.approach = Approach::OwnVectors;
  return rivals;
}

}  // namespace

Expected<std::vector<Function*>> vectorize_kernel(const PreparedKernel& kernel, const protocol::LaunchScale& scale,
                                                  Pipeline& pipeline, protocol::KernelCode& code) {
  KernelPlan plan = plan_kernel(kernel, pipeline.target.vectors);
  const bool may_draft = scale.items != 0 && may_take_turns(kernel, plan);
  if (may_draft) code.draft_limit = draft_limit(Draft::WithoutVectors, kernel, scale, pipeline.optimiser);
  protocol::DraftLimit without_rivals;
  if (code.is_draft())
    make_draft(plan, kernel.launch);
  else if (may_draft)
    without_rivals = draft_limit(Draft::WithoutRivals, kernel, scale, pipeline.optimiser);
  code.tests_claims = plan.tests_claims = pipeline.controls.claims;
  if (code.tests_claims) code.unwritten_sets = unwritten_sets(*kernel.function);
  remark_on(plan, pipeline.remarks);
  if (plan.in_fibers) {
    pipeline.run("give-way",
                 [&] { give_way_in_waits(*kernel.function, plan.sub_group_size ? Fiber::SubGroup : Fiber::WorkItem); });
    code.fiber_items = std::max(plan.sub_group_size, 1U);
  }
  if (kernel.options.optimise && !code.is_draft())
    code.worth_fixing = find_fixable_arguments(*kernel.function, kernel.info);
  code.transposed = plan.transposed;
  std::optional<PreparedKernel> spare, solo;
  if (may_have_rivals(kernel, plan)) pipeline.optimise("rivals", [&] { spare = copy_of(kernel); });
  if (const uint32_t gain = code.is_draft() ? 0 : estimate_solo_gain(kernel))
    pipeline.optimise("solo", [&] { solo = copy_of(kernel), code.solo_gain = gain; });
  auto first = build_entry(kernel, plan, pipeline, code);
  if (!first) return first.takeError();
  std::vector<Function*> entries{first->function};
  const auto rivals = spare ? plan_rivals(*spare, plan, first->is_doubtful, pipeline) : SmallVector<Rival, 2>();
  // A solo plan gains too much to wait for.
  if (without_rivals.items != 0 && !solo && !rivals.empty()) {
    code.draft_limit = without_rivals, code.worth_fixing.clear();
    return entries;
  }
  for (const Rival& rival : rivals) {
    pipeline.remarks.begin_plan(rival.remark);
    auto entry = build_entry(copy_of(*spare), rival.plan, pipeline, code);
    if (!entry) return entry.takeError();
    entries.push_back(entry->function);
  }
  code.plans = entries.size();
  if (!solo) return entries;

  pipeline.remarks.begin_plan("or, if it proves faster, on one thread and with plain instructions for its atomics:");
  plan.is_solo = true;
  auto last = build_entry(*solo, plan, pipeline, code);
  if (!last) return last.takeError();
  entries.push_back(last->function);
  return entries;
}

}  // namespace heddle::compiler
