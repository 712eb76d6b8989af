// Widens control flow. Blocks are emitted nested as in the dominator tree, so every value still dominates its uses.
// A uniform branch stays a branch. Both arms of a divergent one run in turn, each only if one of its lanes is on.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/base/ensure.h"
#include "compiler/vectorize/widen/shape_test.h"
#include "compiler/vectorize/widen/test_claims.h"
#include "compiler/vectorize/widen/widener.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr size_t kCheaperThanATest = 6;  // Instructions.

class ControlWidener {
 public:
  ControlWidener(IRBuilderBase& builder, const WidenContext& context)
      : builder_(builder),
        context_(context),
        tree_(context.tree),
        shapes_(context.shapes),
        values_(builder, context),
        block_(values_.block) {}

  void run(const Parameters& parameters, Value* count) {
    for (unsigned row = 0; row < block_.rows; ++row)
      for (auto [argument, value] : zip(tree_.function().args(), parameters_of_row(builder_, parameters, block_, row)))
        values_.add_scalar(&argument, value);
    Mask mask;
    for (unsigned column = 0; count && column < block_.columns; ++column)
      mask.push_back(
          builder_.CreateICmpSLT(values_.sequence(count->getType(), column * block_.lanes, 1), values_.splat(count)));
    emit_tree(tree_.blocks().front(), mask);
  }

 private:
  /// Which of the lanes that ran a block take an edge.
  enum class Lanes : uint8_t { Same, Some, RarelyAny };
  using Variables = SmallVector<AllocaInst*, 4>;
  struct PhiVariables {
    Variables scalars, vectors, packs;
  };
  /// How a block with several ways in learns that, or for which lanes, it is to run.
  struct Arrival {
    AllocaInst* reached = nullptr;
    Variables lanes;
  };
  struct OpenLoop {
    BasicBlock *header, *after;
    Variables lanes;
  };

  Type* mask_type() { return wide_type(builder_.getInt1Ty(), block_.lanes); }
  Value* load(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }
  Value* part_of(const Mask& mask, unsigned part) {
    return mask.empty() ? Constant::getAllOnesValue(mask_type()) : mask[part % block_.columns];
  }

  Variables mask_variables() {
    Variables variables;
    for (unsigned column = 0; column < block_.columns; ++column) variables.push_back(values_.variable(mask_type()));
    return variables;
  }

  Mask load_mask(const Variables& variables) {
    return map_to_vector<4>(variables, [&](AllocaInst* part) { return load(part); });
  }

  void declare_phis(BasicBlock* block) {
    for (PHINode& phi : block->phis()) {
      const Shape shape = shapes_[&phi];
      PhiVariables& variables = phis_[&phi];
      const auto declare = [&](Variables& list, unsigned count, Type* type) {
        for (unsigned i = 0; i < count; ++i)
          builder_.CreateStore(PoisonValue::get(type), list.emplace_back(values_.variable(type)));
      };
      if (shape.kind == Shape::Strided) declare(variables.scalars, values_.rows_of(&phi), phi.getType());
      if (shape.is_exact()) continue;
      if (values_.packs(&phi))
        declare(variables.packs, values_.parts_of(&phi) / block_.pack, packed_type(phi.getType(), block_.pack));
      else
        declare(variables.vectors, values_.parts_of(&phi), wide_type(phi.getType(), block_.lanes));
    }
  }

  void assign_phis(BasicBlock* from, BasicBlock* to, const Mask& mask) {
    const bool blends = shapes_.join_diverges(to) && !mask.empty();
    for (PHINode& phi : to->phis()) {
      Value* incoming = phi.getIncomingValueForBlock(from);
      if (isa<PoisonValue>(incoming) && blends) continue;
      const PhiVariables& variables = phis_[&phi];
      for (const auto [row, variable] : enumerate(variables.scalars))
        builder_.CreateStore(values_.scalar(incoming, row), variable);
      for (const auto [index, variable] : enumerate(variables.packs))
        builder_.CreateStore(values_.packed(incoming, index * block_.pack), variable);
      for (const auto [part, variable] : enumerate(variables.vectors)) {
        Value* value = values_.vector(incoming, part);
        builder_.CreateStore(blends ? values_.blend(part_of(mask, part), value, load(variable)) : value, variable);
      }
    }
  }

  void emit_instructions(BasicBlock* block, const Mask& mask) {
    const std::vector<AccessRun> runs = find_widened_accesses(*block, shapes_, context_.aliases);
    DenseMap<Instruction*, const AccessRun*> run_of;
    for (const AccessRun& run : runs)
      for (Instruction* member : run.members) run_of[member] = &run;
    const Masking masking = mask.empty() ? Masking::AllLanes : Masking::SomeLanes;

    for (Instruction& instruction : *block) {
      builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
      if (auto* phi = dyn_cast<PHINode>(&instruction)) {
        for (AllocaInst* variable : phis_[phi].scalars) values_.add_scalar(phi, load(variable));
        for (AllocaInst* variable : phis_[phi].vectors) values_.add_vector(phi, load(variable));
        for (AllocaInst* variable : phis_[phi].packs) values_.add_packed(phi, load(variable));
      } else if (const AccessRun* run = run_of.lookup(&instruction)) {
        if (run->leader == &instruction)
          widen_accesses(values_, *run, plan_access(*run, shapes_, masking, context_.kernel), mask);
      } else if (!instruction.isTerminator()) {
        widen_instruction(values_, instruction, mask);
      }
      if (context_.kernel.tests_claims && !instruction.isTerminator()) test_claims(values_, instruction, mask);
    }
    if (context_.kernel.tests_claims)
      for (const AccessRun& run : runs) test_run(values_, run, mask);
  }

  void emit_tree(BasicBlock* block, const Mask& mask) {
    emit_instructions(block, mask);
    for (BasicBlock* join : tree_[block].joins) expect(join, block);
    if (const Loop* loop = tree_.loop_after(block))
      emit_loop(*loop, mask);
    else if (auto* branch = dyn_cast<BranchInst>(block->getTerminator()))
      emit_branch(*branch, mask);

    for (BasicBlock* join : tree_[block].joins) {
      const Arrival arrival = arrivals_.lookup(join);
      const Mask lanes = arrival.lanes.empty() ? mask : load_mask(arrival.lanes);
      if (arrival.reached)
        emit_if(load(arrival.reached), nullptr, [&] { emit_tree(join, lanes); });
      else if (!arrival.lanes.empty())
        emit_if(values_.any(lanes), nullptr, [&] { emit_tree(join, lanes); });
      else
        emit_tree(join, lanes);
    }
  }

  void expect(BasicBlock* join, BasicBlock* dominator) {
    declare_phis(join);
    if (tree_.post_dominates(join, dominator)) return;
    Arrival& arrival = arrivals_[join];
    if (shapes_.is_partial(join))
      arrival.lanes = mask_variables();
    else
      builder_.CreateStore(builder_.getFalse(), arrival.reached = values_.variable(builder_.getInt1Ty()));
    for (AllocaInst* part : arrival.lanes) builder_.CreateStore(Constant::getNullValue(mask_type()), part);
  }

  void emit_if(Value* condition, MDNode* weights, function_ref<void()> body) {
    BasicBlock *inside = values_.new_block(), *after = values_.new_block();
    builder_.CreateCondBr(condition, inside, after, weights);
    builder_.SetInsertPoint(inside);
    body();
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  void jump(BasicBlock* target) {
    builder_.CreateBr(target);
    builder_.SetInsertPoint(values_.new_block());
  }

  void emit_loop(const Loop& loop, const Mask& mask) {
    BasicBlock *header = loop.getHeader(), *exit = loop.getUniqueExitBlock();
    OpenLoop open{values_.new_block(), values_.new_block()};
    if (exit) declare_phis(exit);
    declare_phis(header);
    assign_phis(loop.getLoopPreheader(), header, mask);
    if (shapes_.loop_diverges(&loop)) open.lanes = mask_variables();
    for (const auto [column, part] : enumerate(open.lanes)) builder_.CreateStore(part_of(mask, column), part);
    loops_[&loop] = open;
    builder_.CreateBr(open.header);
    builder_.SetInsertPoint(open.header);
    emit_tree(header, open.lanes.empty() ? mask : load_mask(open.lanes));
    // Falling out of the body means that no lane took the back edge.
    if (open.lanes.empty())
      builder_.CreateUnreachable();
    else
      builder_.CreateBr(open.after);
    builder_.SetInsertPoint(open.after);
    if (exit) emit_tree(exit, mask);
  }

  void emit_branch(BranchInst& branch, const Mask& mask) {
    BasicBlock* block = branch.getParent();
    if (!branch.isConditional()) return take_edge(block, branch.getSuccessor(0), mask, Lanes::Same);
    if (!shapes_.branch_diverges(block)) {
      BasicBlock* before = builder_.GetInsertBlock();
      const auto arm = [&](unsigned index) {
        return take_edge(block, branch.getSuccessor(index), mask, Lanes::Same), Values();
      };
      values_.choose(values_.scalar(branch.getCondition(), 0), [&] { return arm(0); }, [&] { return arm(1); });
      before->getTerminator()->copyMetadata(branch, {LLVMContext::MD_prof});
      return;
    }

    const Loop* loop = tree_.loops().getLoopFor(block);
    if (loop && loop->isLoopExiting(block))
      context_.remarks.add(branch, "divergent loop",
                           "a vector runs until its last work-item is done; give neighbours similar trip counts");
    else if (!rare_arm(branch))
      context_.remarks.add(branch, "divergent branch",
                           "both sides run, under masks; branch on values that neighbours share");
    // The back edge jumps, so the lanes that leave the loop go first.
    const unsigned first = loop && !loop->contains(branch.getSuccessor(1)) ? 1 : 0;
    std::array<Mask, 2> masks;
    for (unsigned column = 0; column < block_.columns; ++column) {
      Value* taken = values_.vector(branch.getCondition(), column);
      for (const unsigned arm : {0, 1}) {
        Value* lanes = arm == 0 ? taken : builder_.CreateNot(taken);
        // Lanes that are off may hold poison, which `and` would spread.
        masks[arm].push_back(mask.empty() ? lanes : builder_.CreateLogicalAnd(mask[column], lanes));
      }
    }
    for (const unsigned arm : {first, 1 - first})
      take_edge(block, branch.getSuccessor(arm), masks[arm], rare_arm(branch) == arm ? Lanes::RarelyAny : Lanes::Some);
  }

  /// Whether the block is harmless, and quicker to run than to skip, when no lane is on.
  bool is_cheap(BasicBlock* block) const {
    const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    const BasicBlock* next = tree_[block].successors.front();
    if (block->size() > kCheaperThanATest || (branch && branch->isConditional())) return false;
    if (branch && (tree_.loop_after(block) || !next || tree_[next].predecessors < 2)) return false;
    return all_of(*block, [](const Instruction& instruction) {
      return instruction.isTerminator() ||
             (!instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction));
    });
  }

  void take_edge(BasicBlock* from, BasicBlock* to, const Mask& mask, Lanes lanes) {
    const bool may_be_empty = lanes != Lanes::Same, rare = lanes == Lanes::RarelyAny;
    const Loop* loop = tree_.loops().getLoopFor(from);
    if (loop && to == loop->getHeader()) {
      const OpenLoop open = loops_[loop];
      assign_phis(from, to, mask);
      for (const auto [column, part] : enumerate(open.lanes)) builder_.CreateStore(part_of(mask, column), part);
      if (may_be_empty)
        emit_if(values_.any(mask), nullptr, [&] { jump(open.header); });
      else
        jump(open.header);
    } else if (loop && !loop->contains(to)) {
      assign_phis(from, to, mask);
      if (!shapes_.loop_diverges(loop)) jump(loops_[loop].after);
    } else if (tree_[to].predecessors > 1) {
      assign_phis(from, to, mask);
      const Arrival arrival = arrivals_.lookup(to);
      if (arrival.reached) builder_.CreateStore(builder_.getTrue(), arrival.reached);
      for (const auto [column, part] : enumerate(arrival.lanes))
        builder_.CreateStore(builder_.CreateOr(load(part), part_of(mask, column)), part);
    } else {
      declare_phis(to);
      assign_phis(from, to, {});
      if (!may_be_empty || (!rare && is_cheap(to))) return emit_tree(to, mask);
      MDNode* weights = rare ? MDBuilder(to->getContext()).createUnlikelyBranchWeights() : nullptr;
      emit_if(values_.any(mask), weights, [&] { emit_tree(to, mask); });
    }
  }

  IRBuilderBase& builder_;
  const WidenContext& context_;
  const ControlTree& tree_;
  const ShapeAnalysis& shapes_;
  WideValues values_;
  Block block_;
  DenseMap<const PHINode*, PhiVariables> phis_;
  DenseMap<const BasicBlock*, Arrival> arrivals_;
  DenseMap<const Loop*, OpenLoop> loops_;
};

}  // namespace

void widen(IRBuilderBase& builder, const WidenContext& context, const Parameters& parameters, Value* count) {
  ensure(context.shapes.mapping().block.rows == 1 || (!count && !context.shapes.has_divergence()),
         "a block of several rows needs no masks");
  ControlWidener(builder, context).run(parameters, count);
}

Parameters parameters_of_row(IRBuilderBase& builder, Parameters parameters, const Block& block, unsigned row) {
  parameters[kLanes] = builder.getInt64(block.size());
  parameters[kLane] = builder.getInt32(row * block.width());
  if (row == 0) return parameters;
  for (const unsigned id : {kLocalId + 1, kGlobalId + 1})
    parameters[id] =
        builder.CreateAdd(parameters[id], ConstantInt::get(parameters[id]->getType(), row), "", true, true);
  Value* items = builder.CreateMul(parameters[kLocalSize], builder.getInt32(row), "", true, true);
  parameters[kItem] = builder.CreateAdd(parameters[kItem], items, "", true, true);
  return parameters;
}

Value* test_assumptions(IRBuilderBase& builder, const ShapeAnalysis& shapes, const Parameters& parameters) {
  const Block& block = shapes.mapping().block;
  Values conditions{builder.getTrue()};
  DenseMap<Instruction*, Value*> first_row;
  for (unsigned row = 0; row < block.rows; ++row) {
    const Parameters own = parameters_of_row(builder, parameters, block, row);
    const auto leaf = [&](Value* value) {
      return isa<Argument>(value) ? own[cast<Argument>(value)->getArgNo()] : isa<Instruction>(value) ? nullptr : value;
    };
    const auto shape_of = [&](const Value* value) { return shapes[value]; };
    ShapeTest test(builder, block.width(), leaf, shape_of);
    for (Instruction* assumption : shapes.assumptions()) {
      Value* first = test.add(assumption).first;
      if (row == 0)
        first_row[assumption] = first;
      else if (!shapes[assumption].by_row)
        conditions.push_back(builder.CreateICmpEQ(first, first_row[assumption]));
    }
    conditions.push_back(test.holds());
  }
  return builder.CreateFreeze(builder.CreateAnd(conditions));
}

}  // namespace heddle::compiler
