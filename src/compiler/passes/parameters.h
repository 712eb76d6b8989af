#pragma once
#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {

/// Replaces each of `functions` with one that has further parameters, which they all hand on to each other. For a call
/// from elsewhere, `first_call` makes the values.
void append_parameters(llvm::MutableArrayRef<llvm::Function*> functions, llvm::ArrayRef<llvm::Type*> types,
                       llvm::function_ref<llvm::SmallVector<llvm::Value*>(llvm::IRBuilderBase&)> first_call);

/// Whether the primitive only tells a work-item something about itself or its launch, with constant operands.
bool is_launch_query(const llvm::Function& callee);

/// Moves those queries from the functions that the kernel still calls into the kernel, which passes the answers.
void pass_queries_to_callees(llvm::Function& kernel);

}  // namespace heddle::compiler
