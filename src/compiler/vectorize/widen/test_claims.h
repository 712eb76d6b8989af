#pragma once
#include "compiler/vectorize/widen/widener.h"

/// See item/claims.h.
namespace heddle::compiler {

/// That the instruction has its shape if its operands have theirs, and that an access stays in its alias set.
void test_claims(WideValues& values, llvm::Instruction& instruction, const Mask& mask);

/// That a run's members are neighbours. Call it once all their addresses exist.
void test_run(WideValues& values, const AccessRun& run, const Mask& mask);

/// That the addresses which one part of an access is about to use are its own.
void test_addresses(WideValues& values, llvm::Instruction& access, llvm::Value* used, unsigned part, const Mask& mask);

}  // namespace heddle::compiler
