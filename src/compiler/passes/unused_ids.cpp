#include "compiler/passes/unused_ids.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr StringLiteral kQueries[] = {"_Z12get_local_idj", "_Z14get_local_sizej", "_Z12get_group_idj",
                                      "_Z14get_num_groupsj"};

/// Adds what may be read back from `variable`. False if that cannot be told.
bool follow_variable(const Value& variable, SmallSetVector<const Value*, 8>& copies) {
  if (!isa<AllocaInst>(variable)) return false;
  for (const Use& use : variable.uses()) {
    const User* user = use.getUser();
    if (isa<LoadInst>(user))
      copies.insert(user);
    else if (!isa<LifetimeIntrinsic>(user) && !(isa<StoreInst>(user) && use.getOperandNo() == 1))
      return false;
  }
  return true;
}

bool is_only_passed_around(const Value& value) {
  SmallSetVector<const Value*, 8> copies;
  copies.insert(&value);
  for (size_t next = 0; next < copies.size(); ++next)
    for (const Use& use : copies[next]->uses()) {
      const User* user = use.getUser();
      const auto* call = dyn_cast<CallInst>(user);
      const Function* callee = call ? call->getCalledFunction() : nullptr;
      if (isa<CastInst>(user))
        copies.insert(user);
      else if (callee && !callee->isDeclaration() && !callee->isInterposable() &&
               use.getOperandNo() < callee->arg_size())
        copies.insert(callee->getArg(use.getOperandNo()));
      else if (!isa<StoreInst>(user) || use.getOperandNo() != 0 || !follow_variable(*user->getOperand(1), copies))
        return false;
    }
  return true;
}

}  // namespace

void drop_unused_group_queries(Module& module) {
  for (const StringRef name : kQueries) {
    Function* query = module.getFunction(name);
    if (!query || !query->isDeclaration()) continue;
    for (User* user : make_early_inc_range(query->users()))
      if (auto* call = dyn_cast<CallInst>(user); call && is_only_passed_around(*call)) {
        call->replaceAllUsesWith(Constant::getNullValue(call->getType()));
        call->eraseFromParent();
      }
  }
}

}  // namespace heddle::compiler
