#include "compiler/vectorize/plan/access_plan.h"

#include "compiler/base/marks.h"
#include "compiler/passes/memory_objects.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

using Form = AccessPlan::Form;
using Partial = AccessPlan::Partial;

/// What one lane moves.
struct Elements {
  int64_t size, count;
  bool stores;

  bool is_dense(int64_t stride) const { return stride == size * count || (count == 1 && stride == -size); }
};

Form form_of(const Elements& elements, int64_t stride) {
  const auto [size, count, stores] = elements;
  if (count == 1 && elements.is_dense(stride)) return stride > 0 ? Form::Contiguous : Form::Reversed;
  if (stride == 0 && !stores) return Form::Broadcast;
  const int64_t spacing = stride % size == 0 ? stride / size : 0;
  const int64_t widest = size >= 4 ? 4 : 8;  // Past it, most of what is loaded would be thrown away.
  return spacing >= count && spacing <= widest && (spacing == count || !stores) ? Form::Shuffled : Form::Spaced;
}

}  // namespace

raw_ostream& operator<<(raw_ostream& out, const AccessPlan& plan) {
  constexpr const char* kForms[] = {"contiguous", "reversed", "broadcast", "shuffled", "spaced", "scattered"};
  return out << kForms[static_cast<size_t>(plan.form)] << (plan.is_tested ? " if a test passes" : "")
             << (plan.streams ? ", streaming" : "");
}

std::vector<AccessRun> find_widened_accesses(BasicBlock& block, const ShapeAnalysis& shapes, AAResults& aliases) {
  if (shapes.mapping().block.lanes == 1) return {};
  std::vector<AccessRun> runs = find_access_runs(block, shapes, aliases);
  SmallPtrSet<const Instruction*, 16> members;
  for (const AccessRun& run : runs) members.insert_range(run.members);
  const auto is_uniform = [&](const Value* operand) { return shapes[operand].is_uniform(); };
  for (Instruction& access : block)
    if (element_size(access) != 0 && !members.contains(&access) && !all_of(access.operands(), is_uniform))
      runs.push_back({{&access}, &access});
  return runs;
}

AccessPlan plan_access(const AccessRun& run, const ShapeAnalysis& shapes, Masking masking, const KernelPlan& kernel) {
  Instruction& leader = *run.leader;
  const VectorUnit& unit = kernel.unit;
  const Block& block = shapes.mapping().block;
  const Elements elements{element_size(leader), static_cast<int64_t>(run.members.size()), isa<StoreInst>(leader)};
  const auto [size, count, stores] = elements;
  const bool fills_chunk = size * block.lanes >= kChunkBytes;
  const auto space = tagged_space(leader);
  Value* pointer = getLoadStorePointerOperand(&leader);
  const LinearAddress address(pointer);
  const bool has_uniform_root = shapes[address.root].is_uniform();

  AccessPlan plan;
  plan.is_small = is_in_small_object(leader, kernel.launch);
  plan.transposes = count > 1 && size >= 4 && fills_chunk;
  plan.has_gather_instruction =
      size >= 4 && block.lanes >= 4 && !plan.transposes && (stores ? unit.has_scatter : unit.has_gather);
  plan.has_narrow_index = plan.is_small && has_uniform_root && isInt<24>(address.offset) && !address.terms.empty();
  plan.has_masked_instruction = unit.has_mask_registers || (unit.has_masked_access && size >= 4 && fills_chunk);
  plan.may_touch_off_lanes = !leader.isVolatile() && (!stores || space == kLocal);
  plan.partial = space == kPrivate                                     ? Partial::Blend
                 : plan.has_masked_instruction && !unit.has_slow_masks ? Partial::Instruction
                 : plan.may_touch_off_lanes                            ? Partial::WithinPage
                                                                       : Partial::IfAllOn;

  Shape shape = shapes[pointer];
  // The lanes that are on lie in one small object, so the low 32 bits of an offset say all. To reach them from a lane
  // that is off, the whole row must span little.
  const bool row_is_short = std::abs(shape.low_stride()) * block.width() <= protocol::kSmallObjectBytes;
  if (shape.wraps && plan.is_small && (masking == Masking::AllLanes || (has_uniform_root && row_is_short))) {
    shape.stride = shape.low_stride();
    plan.rebases = masking == Masking::SomeLanes;
  } else if (!shape.is_exact()) {
    const Loop* loop = shapes.tree().loops().getLoopFor(leader.getParent());
    plan.compares_indices =
        loop && plan.has_narrow_index && all_of(address.terms, [&](const LinearAddress::Term& term) {
          return shapes[term.index].is_uniform() || loop->isLoopInvariant(term.index);
        });
    shape = LikelyShapes(shapes, plan.compares_indices ? block.lanes : block.width()).of(pointer);
    // A test that is made once for a whole loop pays for less.
    const bool is_worth_a_test =
        elements.is_dense(shape.stride) || (shape.stride == 0 && !stores) ||
        (plan.compares_indices && !stores && form_of(elements, shape.stride) == Form::Shuffled);
    if (!shape.is_exact() || !is_worth_a_test) return plan;
    plan.is_tested = true;
  }
  plan.stride = shape.stride;
  plan.form = form_of(elements, plan.stride);
  plan.is_dense = plan.form == Form::Shuffled || elements.is_dense(plan.stride);
  if (plan.form == Form::Shuffled && plan.transposes && !unit.has_mask_registers && count * size >= kChunkBytes)
    plan.form = Form::Spaced;
  plan.masks_shuffled = plan.form == Form::Shuffled && unit.has_mask_registers && !leader.isVolatile();
  plan.streams = plan.form == Form::Contiguous && stores && masking == Masking::AllLanes &&
                 leader.hasMetadata(kMayStream) && fills_chunk && size * block.width() >= kLineBytes;
  return plan;
}

}  // namespace heddle::compiler
