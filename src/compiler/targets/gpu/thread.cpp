#include "compiler/targets/gpu/thread.h"

#include <llvm/IR/IRBuilder.h>

#include "compiler/passes/magnitudes.h"
#include "compiler/targets/gpu/interleave.h"
#include "compiler/targets/gpu/register_arrays.h"
#include "compiler/targets/gpu/unroll.h"

namespace heddle::compiler::gpu {
using namespace llvm;
namespace {

constexpr uint64_t kFewThreads = 1 << 17;

/// Instructions in a thread of several work-items. The program waits for the first plan to compile, but not for rivals.
/// Past the second, registers run out and there is enough in one work-item to hide latency.
constexpr uint64_t kMostInGuess = 2400, kMostInRival = 6000;

Unrolling unrolling_for(const protocol::LaunchClass& launch) {
  if (has_plan(launch, protocol::kDeepUnroll)) return Unrolling::Deep;
  // A launch class states the size of any range that is not small.
  const uint64_t items = launch.global_size[0] * launch.global_size[1] * launch.global_size[2];
  return launch.width <= 1 && items <= kFewThreads ? Unrolling::FewThreads : Unrolling::Usual;
}

}  // namespace

Function* declare_item_function(const PreparedKernel& kernel, const Layout& layout) {
  IRBuilder<> types(kernel.function->getContext());
  Function* function = Function::Create(
      FunctionType::get(types.getVoidTy(), {types.getPtrTy(), types.getPtrTy(), types.getInt32Ty()}, false),
      Function::InternalLinkage, "heddle.item", kernel.function->getParent());
  function->addFnAttr(Attribute::NullPointerIsValid);
  function->setDoesNotThrow();
  function->setConvergent();
  function->addParamAttr(kCopyParameter, Attribute::get(types.getContext(), Attribute::Range,
                                                        ConstantRange(APInt(32, 0), APInt(32, layout.width))));
  return function;
}

Function* make_thread(const PreparedKernel& kernel, Pipeline& pipeline, Layout& layout,
                      function_ref<Function*()> make_item) {
  Function& function = *kernel.function;
  Optimiser& optimiser = pipeline.optimiser;
  if (kernel.options.optimise) {
    pipeline.optimise("unroll-loops", [&] { unroll_loops(function, unrolling_for(kernel.launch), optimiser); });
    pipeline.optimise("fold-huge-tests", [&] {
      if (fold_tests_for_huge_values(function, pipeline.target)) optimiser.run(function, "simplifycfg,adce");
    });
    pipeline.optimise("register-arrays", [&] { keep_arrays_in_registers(function, optimiser); });
  }
  // Masks of a warp's members can be carried only round loops of this form.
  if (kernel.info.uses_sub_groups) pipeline.run("simplify-loops", [&] { optimiser.run(function, "loop-simplify"); });
  const uint64_t most_instructions = has_plan(kernel.launch, protocol::kFullWidth) ? kMostInRival : kMostInGuess;
  for (layout = choose_layout(kernel, kernel.launch.width);; layout = choose_layout(kernel, layout.width / 2)) {
    Function* item = nullptr;
    pipeline.run("item-function", [&] { item = make_item(); });
    if (kernel.options.optimise) pipeline.optimise("tidy-item", *item, kTidy);
    bool done = layout.width == 1;
    if (!done)
      pipeline.run("interleave", [&] {
        done = interleave(*item, *item->getArg(kCopyParameter), layout.width, most_instructions, optimiser);
      });
    if (done) return item;
    item->eraseFromParent();
  }
}

}  // namespace heddle::compiler::gpu
