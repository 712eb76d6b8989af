#include "compiler/vectorize/item/claims.h"

#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;

Value* load_claims(IRBuilderBase& builder, Value* launch) {
  return builder.CreateLoad(builder.getPtrTy(),
                            builder.CreateInBoundsPtrAdd(launch, builder.getInt64(offsetof(protocol::Launch, claims))));
}

void report_false_claim(IRBuilderBase& builder, Value* launch, Value* is_false, const Twine& claim,
                        const Value& subject) {
  const auto* instruction = dyn_cast<Instruction>(&subject);
  std::string text = (claim + ", of " + (instruction ? instruction->getOpcodeName() : "a parameter")).str();
  if (instruction && instruction->getDebugLoc())
    text += " on line " + std::to_string(instruction->getDebugLoc().getLine());
  // A branch would change the very plan that is being tested.
  Value* offset =
      builder.CreateSelect(builder.CreateFreeze(is_false), builder.getInt64(offsetof(protocol::Claims, first_false)),
                           builder.getInt64(offsetof(protocol::Claims, spare)));
  builder.CreateStore(builder.CreateGlobalString(text), builder.CreatePtrAdd(load_claims(builder, launch), offset));
}

}  // namespace heddle::compiler
