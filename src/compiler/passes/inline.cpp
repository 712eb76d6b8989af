#include "compiler/passes/inline.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/base/ensure.h"
#include "compiler/base/module_io.h"
#include "compiler/base/primitives.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/passes/parameters.h"
#include "compiler/passes/specialise.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

// Sizes are in instructions, with all callees inlined.
constexpr uint64_t kSmallCallee = 400;       // Always inlined.
constexpr uint64_t kSmallKernel = 20000;     // Everything in it is inlined.
constexpr uint64_t kModerateKernel = 60000;  // All that asks for its ids is.
// Only callees that must be inlined can pass this, and then the reference compiles the kernel instead.
constexpr uint64_t kLargestKernel = 400000;
// What a larger kernel may grow to, by calls that run once and by calls in loops.
constexpr uint64_t kColdBudget = 6000;
constexpr uint64_t kLoopBudget = 25000;

constexpr StringLiteral kInLoop = "heddle.in-loop";

bool mentions_local_memory(const Value& value) {
  if (const auto* variable = dyn_cast<GlobalVariable>(&value)) return is_local_variable(*variable);
  const auto* expression = dyn_cast<ConstantExpr>(&value);
  return expression && any_of(expression->operands(), [](const Value* part) { return mentions_local_memory(*part); });
}

class Inliner {
 public:
  Inliner(Function& kernel, const protocol::LaunchClass& launch, Optimiser& optimiser, bool optimise)
      : kernel_(kernel), launch_(launch), optimiser_(optimiser), optimise_(optimise) {}

  void run() {
    inlines_all_ = summary_of(kernel_).size <= kSmallKernel || launch_.checked;
    inlines_queries_ = summary_of(kernel_).size <= kModerateKernel;
    flatten(kernel_);
    // What stays a call gets only its small callees.
    inlines_all_ = inlines_queries_ = false;
    for_each_reachable(kernel_, [&](GlobalValue& global) {
      spent_ = {kColdBudget, kLoopBudget};
      if (auto* function = dyn_cast<Function>(&global); function && function != &kernel_ && !function->isDeclaration())
        flatten(*function);
    });
    keep_only_reachable(&kernel_);
    pass_queries_to_callees(kernel_);
  }

 private:
  struct Summary {
    uint64_t size = 0;  // With everything inlined.
    bool needs_kernel = false;
    bool has_queries = false;  // Their shapes are worth much, so inlining is.
    unsigned calls = 0;        // Places that call it.
  };

  void flatten(Function& function) {
    summary_of(function);
    SmallVector<CallBase*> calls;
    for (Instruction& instruction : instructions(function))
      if (auto* call = dyn_cast<CallBase>(&instruction)) calls.push_back(call);
    add(calls);
    // Last call first: inlining splits the block, which costs as much as what follows the call.
    while (!pending_.empty())
      if (auto* call = dyn_cast_or_null<CallBase>(pending_.pop_back_val())) consider(*call);
  }

  static void mark_in_loop(Instruction& call) { call.setMetadata(kInLoop, MDNode::get(call.getContext(), {})); }

  Summary summary_of(Function& function) {
    if (function.isDeclaration())
      return {.size = 1,
              .needs_kernel = primitive_of(function) && !is_launch_query(function),
              .has_queries = is_launch_query(function)};
    if (const auto [known, is_new] = summaries_.try_emplace(&function); !is_new) return known->second;
    if (optimise_)
      optimiser_.run(function, "sroa<modify-cfg>,lower-expect,early-cse,simplifycfg");
    else
      optimiser_.run(function, "mem2reg");
    Summary summary;
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    for (Instruction& instruction : instructions(function)) {
      ++summary.size;
      // It may be part of a wait for another sub-group.
      summary.needs_kernel |= has_sub_groups_ && (instruction.isAtomic() || instruction.isVolatile());
      if (isa<CallBase>(instruction) && loops.getLoopFor(instruction.getParent())) mark_in_loop(instruction);
      for (Value* operand : instruction.operands()) {
        summary.needs_kernel |= mentions_local_memory(*operand);
        auto* callee = dyn_cast<Function>(operand);
        if (!callee) continue;
        const Summary inner = summary_of(*callee);
        if (!callee->isDeclaration()) ++summaries_[callee].calls;
        summary.needs_kernel |= inner.needs_kernel;
        summary.has_queries |= inner.has_queries && !callee->hasFnAttribute(Attribute::NoInline);
        if (!callee->hasFnAttribute(Attribute::NoInline)) summary.size = SaturatingAdd(summary.size, inner.size);
      }
    }
    return summaries_[&function] = summary;
  }

  void add(ArrayRef<CallBase*> calls) {
    const size_t first = pending_.size();
    pending_.append(calls.begin(), calls.end());
    for (size_t i = first; i < pending_.size(); ++i)
      if (pending_[i] && called_primitive(*pending_[i]) == Primitive::ImageFormat)
        resolve_format(*cast<CallBase>(pending_[i]));
  }

  void resolve_format(CallBase& call) {
    IRBuilder<> builder(&call);
    Value* image = call.getArgOperand(0);
    const WeakVH handle(&call);
    if (const auto format = known_image_format(*image, launch_)) {
      replaceAndRecursivelySimplify(&call, builder.getInt32(*format));
    } else {
      Value* field = builder.CreateInBoundsPtrAdd(image, builder.getInt64(offsetof(protocol::ImageDescriptor, format)));
      call.replaceAllUsesWith(builder.CreateLoad(call.getType(), field));
    }
    if (handle) call.eraseFromParent();
  }

  void consider(CallBase& call) {
    Function* callee = call.getCalledFunction();
    if (!callee || callee->isDeclaration()) return;
    const Summary summary = summary_of(*callee);
    const bool in_loop = call.hasMetadata(kInLoop);
    if (!summary.needs_kernel && callee->hasFnAttribute(Attribute::NoInline)) return;
    if (!summary.needs_kernel && !(summary.has_queries && inlines_queries_) && !inlines_all_ &&
        summary.size > kSmallCallee && summary.calls > 1) {
      // Half a callee is no use in code that runs once.
      if (in_loop ? spent_[1] >= kLoopBudget : spent_[0] + summary.size > kColdBudget) return;
    }
    spent_[in_loop] += callee->getInstructionCount();
    ensure(spent_[0] + spent_[1] <= std::max(kLargestKernel, 4 * module_size_),
           "inlining keeps the kernel within its budget");
    InlineFunctionInfo info;
    if (!InlineFunction(call, info).isSuccess()) return;
    if (in_loop)
      for (CallBase* inner : info.InlinedCallSites) mark_in_loop(*inner);
    add(info.InlinedCallSites);
  }

  Function& kernel_;
  const protocol::LaunchClass& launch_;
  Optimiser& optimiser_;
  bool optimise_;
  const bool has_sub_groups_ = any_of(
      *kernel_.getParent(), [](const Function& each) { return primitive_of(each) == Primitive::SubGroupMaxSize; });
  const uint64_t module_size_ = kernel_.getParent()->getInstructionCount();
  DenseMap<Function*, Summary> summaries_;
  SmallVector<WeakVH> pending_;
  bool inlines_all_ = false, inlines_queries_ = false;
  std::array<uint64_t, 2> spent_{};  // Outside loops, and in them.
};

}  // namespace

void inline_callees(Function& kernel, const protocol::LaunchClass& launch, const CodeOptions& options,
                    Optimiser& optimiser) {
  Inliner(kernel, launch, optimiser, options.optimise && !launch.checked).run();
}

}  // namespace heddle::compiler
