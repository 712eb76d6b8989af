#include "compiler/passes/debug_info.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr unsigned kLinkageNameOperand = 3;

SmallVector<DbgVariableRecord*> records_of(Function& function) {
  SmallVector<DbgVariableRecord*> records;
  for (Instruction& instruction : instructions(function))
    for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) records.push_back(&record);
  return records;
}

}  // namespace

void flatten_debug_info(Module& module) {
  for (Function& function : module) {
    DISubprogram* source = function.getSubprogram();
    if (!source || function.isDeclaration()) continue;
    if (source->getLinkageName().starts_with("__clang_ocl_kern_imp_"))
      source->replaceOperandWith(kLinkageNameOperand, nullptr);
    for (DbgVariableRecord* record : records_of(function)) {
      unsigned space = 0;
      const DIExpression* rest = DIExpression::extractAddressClass(record->getExpression(), space);
      record->setExpression(DIExpression::get(module.getContext(), rest ? rest->getElements() : ArrayRef<uint64_t>()));
    }
  }
}

void redeclare_after_barriers(Function& function) {
  const auto records = records_of(function);
  for (Instruction& barrier : instructions(function)) {
    if (called_primitive(barrier) != Primitive::Barrier) continue;
    const auto next = std::next(barrier.getIterator());
    for (DbgVariableRecord* record : records) {
      if (!record->isDbgDeclare() || record->isKillLocation()) continue;
      DbgVariableRecord* again = record->clone();
      // Unlike a debug record, an instruction keeps the address alive across the barrier.
      again->replaceVariableLocationOp(
          0U, new FreezeInst(record->getVariableLocationOp(0), "", std::next(barrier.getIterator())));
      barrier.getParent()->insertDbgRecordBefore(again, next);
    }
  }
}

void pin_debug_variables(Function& function) {
  DIBuilder debug(*function.getParent());
  DenseMap<DebugVariable, AllocaInst*> places;
  for (DbgVariableRecord* record : records_of(function)) {
    if (record->hasArgList() || record->getExpression()->getNumElements() > 0) continue;
    if (!record->isKillLocation()) {
      Value* value = record->getVariableLocationOp(0);
      AllocaInst*& place = places[DebugVariable(record)];
      if (!place) {
        place = new AllocaInst(value->getType(), 0, "", function.getEntryBlock().begin());
        // An array stays where it is, and the place holds its address.
        DIExpression* path =
            record->isDbgDeclare() ? debug.createExpression({dwarf::DW_OP_deref}) : debug.createExpression();
        debug.insertDeclare(place, record->getVariable(), path, record->getDebugLoc(),
                            record->getMarker()->MarkedInstr->getIterator());
      }
      if (place->getAllocatedType() == value->getType())
        new StoreInst(value, place, true, record->getMarker()->MarkedInstr->getIterator());
    }
    record->eraseFromParent();
  }
}

}  // namespace heddle::compiler
