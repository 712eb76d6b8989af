#pragma once
#include <llvm/IR/IRBuilder.h>

#include "protocol/check.h"

namespace heddle::compiler {

/// Adds a site with the position and the source line of `place`, and returns its number.
uint32_t add_site(protocol::CheckTables& tables, const llvm::Instruction& place, protocol::CheckSite site);

struct Report {
  uint32_t site;
  llvm::Value* object = nullptr;
  llvm::Value* first = nullptr;
  llvm::Value* second = nullptr;
};

/// Reports at the builder if `failed`. `describe` runs on that rare path. The builder ends up where it was.
void report_if(llvm::IRBuilderBase& builder, llvm::Value* failed, llvm::function_ref<Report()> describe);

/// Runs `instruction` only if `allowed`. Otherwise it reports, and the result is zero. Returns the merged result.
llvm::Value* skip_unless(llvm::Instruction& instruction, llvm::Value* allowed,
                         llvm::function_ref<Report(llvm::IRBuilderBase&)> describe);

}  // namespace heddle::compiler
