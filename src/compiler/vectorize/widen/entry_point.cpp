#include "compiler/vectorize/widen/entry_point.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/base/ensure.h"
#include "compiler/vectorize/item/copy_blocks.h"
#include "compiler/vectorize/widen/widen.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::Launch;
namespace {

enum EntryArgument : uint8_t { kLaunchArgument, kArgumentBlock, kFirstGroup, kEndGroup, kLocalBlock, kScratch };

/// A region's plan, with the analyses that its code is widened by.
struct Versions {
  explicit Versions(const RegionPlan& plan) : plan(plan) {
    if (!plan.blocks.whole && !plan.blocks.partial) return;
    tree.emplace(*plan.region.function);
    if (plan.blocks.whole) whole.emplace(*tree, *plan.blocks.whole);
    if (plan.blocks.partial) partial.emplace(*tree, *plan.blocks.partial);
    ensure(partial || whole->assumptions().empty(), "a block that fails its test has a version to run");
  }

  const RegionPlan& plan;
  std::optional<ControlTree> tree;
  std::optional<ShapeAnalysis> whole, partial;
};

class EntryBuilder {
 public:
  EntryBuilder(Function& sample, const Frame& frame, const KernelPlan& kernel, Pipeline& pipeline)
      : frame_(frame),
        kernel_(kernel),
        launch_(kernel.launch),
        optimiser_(pipeline.optimiser),
        remarks_(pipeline.remarks),
        builder_(sample.getContext()),
        global_id_type_(sample.getArg(kGlobalId)->getType()) {
    Type *pointer = builder_.getPtrTy(), *size = builder_.getInt64Ty();
    entry_ = Function::Create(
        FunctionType::get(builder_.getVoidTy(), {pointer, pointer, size, size, pointer, pointer}, false),
        Function::ExternalLinkage, protocol::kEntryPoint, sample.getParent());
    entry_->addFnAttr(Attribute::NullPointerIsValid);
    entry_->setDoesNotThrow();
    entry_->addDereferenceableParamAttr(kLaunchArgument, sizeof(Launch));
    entry_->addDereferenceableParamAttr(kArgumentBlock, sample.getParamDereferenceableBytes(kArguments));
    for (const unsigned argument : {kLocalBlock, kScratch})
      entry_->addParamAttr(argument, Attribute::getWithAlignment(sample.getContext(), Align(protocol::kAlignment)));
    builder_.SetInsertPoint(new_block());
  }

  Function* run(ArrayRef<RegionPlan> plans, protocol::KernelCode& code) {
    for (const RegionPlan& plan : plans) {
      code.width = std::max(code.width, plan.blocks.largest().size());
      code.prefers_tiles |= plan.is_scattered;
    }
    const uint64_t lane_start = alignTo(frame_.local_bytes, protocol::kAlignment);
    // `code` also covers the kernel's earlier plans.
    code.fixed_bytes =
        std::max(code.fixed_bytes, lane_start + alignTo(frame_.lane_bytes * code.width, protocol::kAlignment));
    code.item_bytes = std::max(code.item_bytes, frame_.item_bytes);
    const auto scratch = [&](uint64_t offset) {
      return builder_.CreatePtrAdd(entry_->getArg(kScratch), builder_.getInt64(offset));
    };
    group_[kLaunch] = entry_->getArg(kLaunchArgument);
    group_[kArguments] = entry_->getArg(kArgumentBlock);
    group_[kLocalArguments] = entry_->getArg(kLocalBlock);
    group_[kLocalVariables] = entry_->getArg(kScratch);
    group_[kLaneMemory] = scratch(lane_start);
    group_[kItemMemory] = scratch(code.fixed_bytes);
    for (const unsigned copy : {kSaved, kNext})
      group_[copy] = builder_.CreateAlloca(ArrayType::get(builder_.getInt8Ty(), frame_.uniform_bytes));
    for_each_group([&] { emit_regions(plans); });
    // Streaming stores are weakly ordered.
    if (launch_.streaming && kernel_.unit.has_streaming_stores())
      builder_.CreateIntrinsic(kernel_.unit.streaming_fence, {});
    builder_.CreateRetVoid();
    return entry_;
  }

 private:
  BasicBlock* new_block() { return BasicBlock::Create(builder_.getContext(), "", entry_); }
  Value* add(Value* a, Value* b) { return builder_.CreateAdd(a, b, "", true, true); }
  Value* minimum(Value* a, Value* b) { return builder_.CreateBinaryIntrinsic(Intrinsic::smin, a, b); }
  bool is_unused(unsigned d) const { return launch_.dimensions != 0 && d >= launch_.dimensions; }

  Value* launch_field(size_t offset, unsigned d) {
    Value* address = builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), group_[kLaunch],
                                                         offset + exchanged(d, kernel_.transposed) * sizeof(uint64_t));
    return builder_.CreateLoad(builder_.getInt64Ty(), address);
  }

  /// The body runs at least once.
  void emit_loop(Value* begin, Value* end, unsigned step, function_ref<void(Value*)> body) {
    const auto *first = dyn_cast<ConstantInt>(begin), *last = dyn_cast<ConstantInt>(end);
    if (first && last && first->getZExtValue() + step >= last->getZExtValue()) return body(begin);
    BasicBlock *before = builder_.GetInsertBlock(), *loop = new_block(), *after = new_block();
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    PHINode* index = builder_.CreatePHI(begin->getType(), 2);
    body(index);
    Value* next = add(index, ConstantInt::get(begin->getType(), step));
    index->addIncoming(begin, before);
    index->addIncoming(next, builder_.GetInsertBlock());
    builder_.CreateCondBr(builder_.CreateICmpULT(next, end), loop, after);
    builder_.SetInsertPoint(after);
  }

  void for_each_group(function_ref<void()> body) {
    struct Dimension {
      Value *count, *size, *global_size, *offset, *id;
    };
    std::array<Dimension, 3> dimensions{};
    Value* rest = entry_->getArg(kFirstGroup);
    for (unsigned d = 0; d < 3; ++d) {
      auto& [count, size, global_size, offset, id] = dimensions[d];
      count = launch_field(offsetof(Launch, group_count), d);
      size = launch_.local_size[d] ? builder_.getInt64(launch_.local_size[d])
                                   : launch_field(offsetof(Launch, local_size), d);
      global_size = launch_field(offsetof(Launch, global_size), d);
      offset = launch_.zero_offset ? builder_.getInt64(0) : launch_field(offsetof(Launch, global_offset), d);
      const bool is_last = d == 2 || is_unused(d + 1);
      builder_.CreateStore(is_last ? rest : builder_.CreateURem(rest, count),
                           id = builder_.CreateAlloca(builder_.getInt64Ty()));
      rest = is_last ? builder_.getInt64(0) : builder_.CreateUDiv(rest, count);
    }
    Value* end = kernel_.in_fibers ? add(entry_->getArg(kFirstGroup), builder_.getInt64(1)) : entry_->getArg(kEndGroup);
    emit_loop(entry_->getArg(kFirstGroup), end, 1, [&](Value*) {
      Value *carry = builder_.getInt64(1), *items = builder_.getInt32(1);
      for (unsigned d = 0; d < 3; ++d) {
        const auto& [count, size, global_size, offset, variable] = dimensions[d];
        Value* id =
            is_unused(d) ? builder_.getInt64(0) : cast<Value>(builder_.CreateLoad(builder_.getInt64Ty(), variable));
        Value* first = builder_.CreateNUWMul(id, size);
        Value* own_size = is_unused(d)            ? builder_.getInt64(1)
                          : launch_.local_size[d] ? size
                                                  : builder_.CreateBinaryIntrinsic(
                                                        Intrinsic::umin, size, builder_.CreateSub(global_size, first));
        group_[kGroupId + d] = id;
        group_[kLocalSize + d] = builder_.CreateTrunc(own_size, builder_.getInt32Ty());
        group_[kGlobalId + d] = builder_.CreateTrunc(builder_.CreateAdd(first, offset), global_id_type_);
        items = builder_.CreateNSWMul(items, group_[kLocalSize + d]);
        Value* next = builder_.CreateAdd(id, carry);
        Value* wraps = d == 2 || is_unused(d + 1) ? builder_.getFalse() : builder_.CreateICmpEQ(next, count);
        builder_.CreateStore(builder_.CreateSelect(wraps, builder_.getInt64(0), next), variable);
        carry = builder_.CreateZExt(wraps, builder_.getInt64Ty());
      }
      items_ = items;
      Value* padded =
          builder_.CreateAnd(add(items, builder_.getInt32(protocol::kCapacityStep - 1 + protocol::kCapacityPadding)),
                             -protocol::kCapacityStep);
      group_[kCapacity] = builder_.CreateZExt(padded, builder_.getInt64Ty());
      group_[kScratchEnd] = builder_.CreatePtrAdd(
          group_[kItemMemory], builder_.CreateMul(group_[kCapacity], builder_.getInt64(frame_.item_bytes)));
      body();
    });
  }

  void emit_regions(ArrayRef<RegionPlan> plans) {
    SmallVector<BasicBlock*> starts;
    for (size_t i = 0; i < plans.size(); ++i) starts.push_back(new_block());
    BasicBlock* done = new_block();
    // No value lasts from one group to the next.
    builder_.CreateLifetimeStart(group_[kNext]);
    builder_.CreateBr(starts[0]);
    for (const auto& [plan, start] : zip(plans, starts)) {
      builder_.SetInsertPoint(start);
      builder_.CreateStore(builder_.getInt32(0), group_[kNext]);
      builder_.CreateMemCpy(group_[kSaved], Align(1), group_[kNext], Align(1), frame_.uniform_bytes);
      emit_region(plan);
      const auto& successors = plan.region.successors;
      BasicBlock* otherwise = plan.region.may_return || successors.empty() ? done : starts[successors.front()];
      SwitchInst* next = builder_.CreateSwitch(builder_.CreateLoad(builder_.getInt32Ty(), group_[kNext]), otherwise);
      for (const unsigned successor : successors)
        if (starts[successor] != otherwise) next->addCase(builder_.getInt32(successor), starts[successor]);
    }
    builder_.SetInsertPoint(done);
  }

  /// Copies an item function to the insertion point, and returns what it returns.
  Value* emit_copy(Function& function, const Parameters& parameters) {
    ValueToValueMapTy copies;
    for (auto [argument, value] : zip(function.args(), parameters)) copies[&argument] = value;
    const SmallVector<BasicBlock*> blocks(make_pointer_range(function));
    copy_blocks(blocks, *entry_, copies);
    builder_.CreateBr(cast<BasicBlock>(copies[blocks.front()]));
    BasicBlock* after = new_block();
    Value* result = nullptr;
    for (BasicBlock* block : blocks) {
      Instruction* end = cast<BasicBlock>(copies[block])->getTerminator();
      if (!isa<ReturnInst, UnreachableInst>(end)) continue;
      if (end->getNumOperands() > 0) result = end->getOperand(0);
      ReplaceInstWithInst(end, BranchInst::Create(after));
    }
    builder_.SetInsertPoint(after);
    return result;
  }

  Parameters parameters_at(const std::array<Value*, 3>& ids, const ItemLoop& loop) {
    Parameters parameters = group_;
    Value* item = builder_.getInt32(0);
    for (const unsigned d : {2, 1, 0}) {
      parameters[kLocalId + d] = ids[d];
      item = add(builder_.CreateMul(item, group_[kLocalSize + d], "", true, true), ids[d]);
      if (!loop.linear)
        parameters[kGlobalId + d] = builder_.CreateAdd(
            group_[kGlobalId + d], builder_.CreateZExt(ids[d], global_id_type_), "", true, launch_.small_ids);
    }
    parameters[kItem] = item;
    return parameters_of_row(builder_, parameters, {}, 0);
  }

  std::array<Value*, 3> emit_extents(const RegionPlan& plan) {
    Value *zero = builder_.getInt32(0), *one = builder_.getInt32(1);
    if (plan.loop.linear) return {items_, one, one};
    std::array<Value*, 3> extents{};
    for (unsigned d = 0; d < 3; ++d) {
      const Bound& bound = plan.loop.bounds[d];
      extents[d] = group_[kLocalSize + d];
      if (bound.constant != UINT64_MAX) {
        extents[d] = bound.constant == 1 ? one : minimum(extents[d], builder_.getInt32(bound.constant));
      } else if (bound.computed) {
        Value* limit = emit_copy(*bound.computed, parameters_at({zero, zero, zero}, plan.loop));
        limit = builder_.CreateBinaryIntrinsic(Intrinsic::smax, limit, builder_.getInt64(1));
        extents[d] =
            builder_.CreateTrunc(minimum(limit, builder_.CreateZExt(extents[d], limit->getType())), one->getType());
      }
    }
    return extents;
  }

  void emit_region(const RegionPlan& plan) {
    const std::array<Value*, 3> extents = emit_extents(plan);
    const Versions versions(plan);
    const Block block = plan.blocks.largest();
    Value* zero = builder_.getInt32(0);
    const auto emit_at = [&](const std::array<Value*, 3>& ids) {
      if (versions.tree)
        emit_block(versions, ids, extents);
      else
        emit_copy(*plan.region.function, parameters_at(ids, plan.loop));
      builder_.SetCurrentDebugLocation({});
    };
    if (kernel_.in_fibers) return emit_own_part(block.width(), [&](Value* x) { emit_at({x, zero, zero}); });
    emit_loop(zero, extents[2], 1, [&](Value* z) {
      emit_loop(zero, extents[1], block.rows,
                [&](Value* y) { emit_loop(zero, extents[0], block.width(), [&](Value* x) { emit_at({x, y, z}); }); });
    });
  }

  /// A fiber runs one block, which a smaller group at the edge may not have.
  void emit_own_part(unsigned width, function_ref<void(Value*)> body) {
    Value* part = builder_.CreateTrunc(entry_->getArg(kEndGroup), builder_.getInt32Ty());
    Value* first = builder_.CreateMul(part, builder_.getInt32(width), "", true, true);
    BasicBlock *present = new_block(), *after = new_block();
    builder_.CreateCondBr(builder_.CreateICmpULT(first, items_), present, after);
    builder_.SetInsertPoint(present);
    body(first);
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  void emit_block(const Versions& versions, const std::array<Value*, 3>& ids, const std::array<Value*, 3>& extents) {
    const RegionPlan& plan = versions.plan;
    AAResults& aliases = optimiser_.fresh_analyses().getResult<AAManager>(*plan.region.function);
    Remarks unreported;
    const auto emit = [&](const ShapeAnalysis& shapes, const std::array<Value*, 3>& at) {
      const bool is_whole = versions.whole && &shapes == &*versions.whole;
      const bool counted = !is_whole && (!versions.whole || plan.blocks.ragged[0]);
      Remarks& remarks = is_whole || !versions.whole ? remarks_ : unreported;
      widen(builder_, {*versions.tree, shapes, aliases, kernel_, remarks}, parameters_at(at, plan.loop),
            counted && shapes.mapping().block.width() > 1 ? builder_.CreateSub(extents[0], at[0]) : nullptr);
    };
    if (!versions.whole) return emit(*versions.partial, ids);
    if (!versions.partial) return emit(*versions.whole, ids);

    const Block &wide = versions.whole->mapping().block, &narrow = versions.partial->mapping().block;
    std::array<Value*, 2> ends = {add(ids[0], builder_.getInt32(wide.width())),
                                  add(ids[1], builder_.getInt32(wide.rows))};
    Value* fits = test_assumptions(builder_, *versions.whole, parameters_at(ids, plan.loop));
    for (const unsigned d : {0, 1})
      if (plan.blocks.ragged[d]) fits = builder_.CreateAnd(fits, builder_.CreateICmpULE(ends[d], extents[d]));
    BasicBlock *whole = new_block(), *partial = new_block(), *after = new_block();
    builder_.CreateCondBr(fits, whole, partial, MDBuilder(builder_.getContext()).createLikelyBranchWeights());
    builder_.SetInsertPoint(whole);
    emit(*versions.whole, ids);
    builder_.CreateBr(after);

    builder_.SetInsertPoint(partial);
    const auto cover = [&](unsigned d, unsigned span, unsigned step, function_ref<void(Value*)> body) {
      if (span == step)
        body(ids[d]);
      else
        emit_loop(ids[d], plan.blocks.ragged[d] ? minimum(ends[d], extents[d]) : ends[d], step, body);
    };
    cover(1, wide.rows, 1, [&](Value* y) {
      cover(0, wide.width(), narrow.width(), [&](Value* x) { emit(*versions.partial, {x, y, ids[2]}); });
    });
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  const Frame& frame_;
  const KernelPlan& kernel_;
  const protocol::LaunchClass& launch_;
  Optimiser& optimiser_;
  Remarks& remarks_;
  IRBuilder<> builder_;
  Type* global_id_type_;
  Function* entry_;
  Parameters group_{};  // Of the current group. The global ids are those of its first work-item.
  Value* items_ = nullptr;
};

}  // namespace

Function* build_entry_point(ArrayRef<RegionPlan> plans, const Frame& frame, const KernelPlan& kernel,
                            Pipeline& pipeline, protocol::KernelCode& code) {
  Function* entry = EntryBuilder(*plans.front().region.function, frame, kernel, pipeline).run(plans, code);
  pipeline.optimiser.fresh_analyses();
  for (const RegionPlan& plan : plans) {
    plan.region.function->eraseFromParent();
    for (const Bound& bound : plan.loop.bounds)
      if (bound.computed) bound.computed->eraseFromParent();
  }
  return entry;
}

}  // namespace heddle::compiler
