#include "compiler/frontend/blocks.h"

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;

void name_enqueued_blocks(Module& module) {
  for (Function& function : module) {
    const bool is_block = function.getName().contains("_block_invoke") || function.hasFnAttribute("enqueued-block");
    if (!is_block || !function.hasAddressTaken()) continue;
    Constant* replacement = ConstantPointerNull::get(function.getType());
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL) {
      function.addFnAttr("enqueued-block");
      function.setLinkage(GlobalValue::ExternalLinkage);
      IRBuilder<> builder(module.getContext());
      replacement = ConstantExpr::getAddrSpaceCast(
          builder.CreateGlobalString(function.getName(), "block.name", kConstant, &module), function.getType());
    }
    function.replaceUsesWithIf(replacement, [](const Use& use) {
      const auto* call = dyn_cast<CallBase>(use.getUser());
      return !call || !call->isCallee(&use);
    });
  }
}

}  // namespace heddle::compiler
