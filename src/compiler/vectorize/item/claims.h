#pragma once
#include <llvm/IR/IRBuilder.h>

/// The test mode in which a kernel compares what the analyses say of it with its work-items' real values.
namespace heddle::compiler {

/// The launch's protocol::Claims.
llvm::Value* load_claims(llvm::IRBuilderBase& builder, llvm::Value* launch);

/// Emits code that leaves word for the runtime if `is_false`: that `claim` did not hold of `subject`.
void report_false_claim(llvm::IRBuilderBase& builder, llvm::Value* launch, llvm::Value* is_false,
                        const llvm::Twine& claim, const llvm::Value& subject);

}  // namespace heddle::compiler
