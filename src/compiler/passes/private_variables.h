#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// Makes plain the `volatile` accesses to private variables, which nothing outside their work-item can see or change.
/// Programs use them to keep sums from being reassociated, so fast math and contraction must be settled already.
bool drop_private_volatile(llvm::Function& function);

/// A variable that a call is given must stay in memory. This gives it a twin that can live in registers and serves its
/// loads: stores go to both, and what a call may write is read back. It needs every use of the address to be in sight,
/// in the callees too.
bool mirror_passed_variables(llvm::Function& function);

}  // namespace heddle::compiler
