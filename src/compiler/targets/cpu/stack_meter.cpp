#include "compiler/targets/cpu/stack_meter.h"

#include <llvm/IR/DiagnosticInfo.h>

namespace heddle::compiler {
using namespace llvm;

StackMeter::StackMeter(Module& module)
    : context_(module.getContext()),
      others_(context_.getDiagnosticHandlerCallBack()),
      others_context_(context_.getDiagnosticContext()) {
  constexpr uint64_t kCallBytes = 256;  // The return address, the red zone and realignment.
  for (Function& function : module)
    if (!function.isDeclaration()) function.addFnAttr("warn-stack-size", "0");
  const auto note = [](const DiagnosticInfo* info, void* meter) {
    auto& self = *static_cast<StackMeter*>(meter);
    if (const auto* frame = dyn_cast<DiagnosticInfoStackSize>(info))
      self.bytes_ += frame->getStackSize() + kCallBytes;
    else
      self.others_(info, self.others_context_);
  };
  context_.setDiagnosticHandlerCallBack(note, this, true);
}

StackMeter::~StackMeter() { context_.setDiagnosticHandlerCallBack(others_, others_context_, true); }

}  // namespace heddle::compiler
