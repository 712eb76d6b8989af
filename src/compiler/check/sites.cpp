#include "compiler/check/sites.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr size_t kLongestLine = 300;

void emit_report(IRBuilderBase& builder, const Report& report) {
  const auto given = [&](Value* value, Type* type) {
    return value ? builder.CreateZExt(value, type) : Constant::getNullValue(type);
  };
  call_primitive(builder, Primitive::CheckReport,
                 {builder.getInt32(report.site), given(report.object, builder.getInt32Ty()),
                  given(report.first, builder.getInt64Ty()), given(report.second, builder.getInt64Ty())});
}

}  // namespace

uint32_t add_site(protocol::CheckTables& tables, const Instruction& place, protocol::CheckSite site) {
  site.file = "<binary>";
  if (const DILocation* location = place.getDebugLoc().get()) {
    site.file = location->getFilename();
    site.line = location->getLine();
    site.column = location->getColumn();
    StringRef rest = location->getSource().value_or("");
    for (uint32_t line = 1; line < site.line && !rest.empty(); ++line) rest = rest.split('\n').second;
    if (site.line > 0) site.text = rest.split('\n').first.rtrim().take_front(kLongestLine);
  }
  tables.sites.push_back(std::move(site));
  return tables.sites.size() - 1;
}

void report_if(IRBuilderBase& builder, Value* failed, function_ref<Report()> describe) {
  const DebugLoc location = builder.getCurrentDebugLocation();
  Instruction* next = &*builder.GetInsertPoint();
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(failed, next, false, MDBuilder(next->getContext()).createUnlikelyBranchWeights()));
  emit_report(builder, describe());
  builder.SetInsertPoint(next);
  builder.SetCurrentDebugLocation(location);
}

Value* skip_unless(Instruction& instruction, Value* allowed, function_ref<Report(IRBuilderBase&)> describe) {
  Instruction *yes = nullptr, *no = nullptr;
  SplitBlockAndInsertIfThenElse(allowed, &instruction, &yes, &no,
                                MDBuilder(instruction.getContext()).createLikelyBranchWeights());
  IRBuilder<> builder(no);
  emit_report(builder, describe(builder));
  PHINode* result = nullptr;
  if (!instruction.getType()->isVoidTy()) {
    result = PHINode::Create(instruction.getType(), 2, "", instruction.getIterator());
    instruction.replaceAllUsesWith(result);
    result->addIncoming(&instruction, yes->getParent());
    result->addIncoming(Constant::getNullValue(instruction.getType()), no->getParent());
  }
  instruction.moveBefore(yes->getIterator());
  return result;
}

}  // namespace heddle::compiler
