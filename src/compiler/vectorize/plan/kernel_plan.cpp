#include "compiler/vectorize/plan/kernel_plan.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/base/primitives.h"
#include "compiler/passes/lone_groups.h"
#include "compiler/vectorize/analysis/cost.h"
#include "compiler/vectorize/analysis/cost_table.h"
#include "compiler/vectorize/analysis/transposition.h"
#include "compiler/vectorize/analysis/waits.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// No vector has this width. For tests, it asks for the treatment of a kernel that has wide vectors of its own.
constexpr uint32_t kInterleavedWidth = 3;

}  // namespace

raw_ostream& operator<<(raw_ostream& out, const KernelPlan& plan) {
  out << (plan.approach == Approach::Lanes        ? "lanes"
          : plan.approach == Approach::OwnVectors ? "own vectors"
                                                  : "one work-item at a time");
  if (plan.sub_group_size != 0) out << ", sub-groups of " << plan.sub_group_size;
  return out << (plan.transposed ? ", transposed" : "") << (plan.second_choice ? ", second choice" : "")
             << (plan.is_solo ? ", solo" : "") << (plan.in_fibers ? ", in fibers" : "")
             << (plan.free_groups ? ", free groups" : "");
}

KernelPlan plan_kernel(const PreparedKernel& kernel, const VectorUnit& unit) {
  KernelPlan plan{kernel.launch, unit};
  plan.free_groups = !kernel.info.observes_groups || kernel.launch.merged_size[0] != 0;
  // Only a kernel that asks about its sub-groups can count on their progress.
  plan.in_fibers = kernel.info.uses_sub_groups && has_waits(*kernel.function);
  const auto one_item = [&](const char* why) {
    std::tie(plan.approach, plan.why_one_item) = std::pair(Approach::OneItem, why);
  };
  const uint32_t width = kernel.launch.width;
  if (any_of(instructions(*kernel.function), exchanges_in_sub_group))
    plan.sub_group_size = kernel.sub_group_size;
  else if (plan.in_fibers)
    one_item("each work-item may wait");
  else if (!kernel.options.optimise)
    one_item("the program was built with -cl-opt-disable");
  else if (width == 1)
    one_item("as asked");
  else if (width == 0 && unit.why_absent)
    one_item(unit.why_absent);
  else if (private_bytes(*kernel.function) > cost::kMostLaneBytes)
    one_item("its private memory is too large to have many copies");
  else if (width == kInterleavedWidth ||
           (width == 0 && (merges_lone_groups(kernel.info, kernel.launch) ||
                           share_already_wide(*kernel.function, unit.lanes) > cost::kAlreadyWide)))
    plan.approach = Approach::OwnVectors;
  plan.transposed = plan.approach != Approach::OneItem && is_better_transposed(kernel, unit.lanes);
  if (plan.transposed) plan.launch = transposed(kernel.launch);
  return plan;
}

void make_draft(KernelPlan& plan, const protocol::LaunchClass& launch) {
  plan = {.launch = launch,
          .unit = plan.unit,
          .approach = Approach::OneItem,
          .why_one_item = "this is a draft, for launches that are brief",
          .free_groups = plan.free_groups};
}

bool may_have_rivals(const PreparedKernel& kernel, const KernelPlan& plan) {
  return plan.approach == Approach::Lanes && kernel.function->getInstructionCount() <= cost::kTooLargeToCopy &&
         may_take_turns(kernel, plan);
}

bool may_take_turns(const PreparedKernel& kernel, const KernelPlan& plan) {
  return plan.approach != Approach::OneItem && plan.sub_group_size == 0 && kernel.launch.width == 0 &&
         !kernel.launch.checked && !kernel.info.uses_printf && !kernel.info.enqueues_kernels &&
         none_of(instructions(*kernel.function),
                 [](const Instruction& each) { return each.isVolatile() && !each.isAtomic(); });
}

}  // namespace heddle::compiler
