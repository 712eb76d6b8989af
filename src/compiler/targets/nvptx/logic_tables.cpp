#include "compiler/targets/nvptx/logic_tables.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/Local.h>

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

constexpr unsigned kLeastOperations = 4, kMostOperations = 8;
/// The truth tables of the three inputs themselves.
constexpr uint8_t kInputTables[] = {0xf0, 0xcc, 0xaa};

bool is_logic(const Value* value) {
  return isa<Instruction>(value) && cast<Instruction>(value)->isBitwiseLogicOp() &&
         (value->getType()->isIntegerTy(32) || value->getType()->isIntegerTy(64));
}

bool is_all_ones(const Value* value) { return isa<Constant>(value) && cast<Constant>(value)->isAllOnesValue(); }

/// The logic that serves only `root`, and the values that enter it.
struct Cone {
  explicit Cone(Instruction& root) {
    for (operations.push_back(&root); grown < operations.size() && grown <= kMostOperations; ++grown)
      for (Value* operand : operations[grown]->operands()) {
        if (is_logic(operand) && operand->hasOneUse() && cast<Instruction>(operand)->getParent() == root.getParent())
          operations.push_back(cast<Instruction>(operand));
        else if (!is_all_ones(operand))
          inputs.insert(operand);
      }
  }

  bool suits_a_table() const {
    return grown == operations.size() && grown >= kLeastOperations && inputs.size() == std::size(kInputTables);
  }

  uint8_t table_of(Value* value) const {
    if (is_all_ones(value)) return 0xff;
    if (const auto* input = find(inputs, value); input != inputs.end()) return kInputTables[input - inputs.begin()];
    const auto* operation = cast<Instruction>(value);
    const uint8_t left = table_of(operation->getOperand(0)), right = table_of(operation->getOperand(1));
    if (operation->getOpcode() == Instruction::And) return left & right;
    return operation->getOpcode() == Instruction::Or ? left | right : left ^ right;
  }

  SmallVector<Instruction*> operations;
  SmallSetVector<Value*, 4> inputs;
  size_t grown = 0;
};

Value* look_up(Instruction& root, const Cone& cone) {
  const std::string table = std::to_string(cone.table_of(&root));
  Type* type = root.getType();
  const bool is_wide = type->isIntegerTy(64);
  const std::string text = is_wide ? "{ .reg .b32 a<2>, b<2>, c<2>; mov.b64 {a0, a1}, $1; mov.b64 {b0, b1}, $2; "
                                     "mov.b64 {c0, c1}, $3; lop3.b32 a0, a0, b0, c0, " +
                                         table + "; lop3.b32 a1, a1, b1, c1, " + table + "; mov.b64 $0, {a0, a1}; }"
                                   : "lop3.b32 $0, $1, $2, $3, " + table + ";";
  CallInst* call = IRBuilder<>(&root).CreateCall(InlineAsm::get(FunctionType::get(type, {type, type, type}, false),
                                                                text, is_wide ? "=l,l,l,l" : "=r,r,r,r", false),
                                                 cone.inputs.getArrayRef());
  call->setDoesNotAccessMemory();
  return call;
}

}  // namespace

void use_logic_tables(Function& function) {
  SmallVector<WeakVH> roots;
  for (Instruction& instruction : instructions(function))
    if (is_logic(&instruction)) roots.push_back(&instruction);
  // Users come first, so that the largest expressions are found.
  for (Value* each : reverse(roots)) {
    auto* root = cast_or_null<Instruction>(each);
    if (!root) continue;
    const Cone cone(*root);
    if (!cone.suits_a_table()) continue;
    root->replaceAllUsesWith(look_up(*root, cone));
    RecursivelyDeleteTriviallyDeadInstructions(root);
  }
}

}  // namespace heddle::compiler::nvptx
