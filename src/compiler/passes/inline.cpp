#include "compiler/passes/inline.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <queue>

#include "compiler/passes/memory_objects.h"
#include "compiler/passes/specialise.h"
#include "compiler/primitives.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr uint64_t kSmallCallee = 400;     // Instructions, with its own callees. Always inlined.
constexpr uint64_t kKernelBudget = 40000;  // Instructions that the larger callees may add.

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
    summary_of(kernel_);
    SmallVector<CallBase*> calls;
    for (Instruction& instruction : instructions(kernel_))
      if (auto* call = dyn_cast<CallBase>(&instruction)) calls.push_back(call);
    add(calls);
    // Last call first: inlining splits the block, which costs as much as what follows the call.
    while (!pending_.empty())
      if (auto* call = dyn_cast_or_null<CallBase>(pending_.pop_back_val())) consider(*call);
  }

 private:
  struct Summary {
    uint64_t size = 0;  // With everything inlined.
    bool needs_kernel = false;
  };

  Summary summary_of(Function& function) {
    if (function.isDeclaration()) return {1, primitive_of(function).has_value()};
    if (const auto [known, is_new] = summaries_.try_emplace(&function); !is_new) return known->second;
    if (optimise_)
      optimiser_.run(function, "sroa<modify-cfg>,lower-expect,early-cse,simplifycfg");
    else
      optimiser_.run(function, "mem2reg");
    Summary summary;
    for (Instruction& instruction : instructions(function)) {
      ++summary.size;
      for (Value* operand : instruction.operands()) {
        summary.needs_kernel |= mentions_local_memory(*operand);
        auto* callee = dyn_cast<Function>(operand);
        if (!callee) continue;
        const Summary inner = summary_of(*callee);
        summary.needs_kernel |= inner.needs_kernel;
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
    if (!summary.needs_kernel) {
      if (callee->hasFnAttribute(Attribute::NoInline)) return;
      if (!launch_.checked && summary.size > kSmallCallee && spent_ > kKernelBudget) return;
    }
    spent_ += callee->getInstructionCount();
    InlineFunctionInfo info;
    if (InlineFunction(call, info).isSuccess()) add(info.InlinedCallSites);
  }

  Function& kernel_;
  const protocol::LaunchClass& launch_;
  Optimiser& optimiser_;
  bool optimise_;
  DenseMap<Function*, Summary> summaries_;
  SmallVector<WeakVH> pending_;
  uint64_t spent_ = 0;
};

}  // namespace

void inline_callees(Function& kernel, const protocol::LaunchClass& launch, Optimiser& optimiser, bool optimise) {
  Inliner(kernel, launch, optimiser, optimise).run();
}

}  // namespace heddle::compiler
