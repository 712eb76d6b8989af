#pragma once
#include <llvm/Analysis/ScalarEvolution.h>

#include "protocol/launch_class.h"

namespace heddle::compiler {

struct Runs {
  /// How often a kernel's average instruction runs in a whole launch: a generous guess, on which only speed may rest.
  /// Infinite if memory decides the length of a loop, or if a callee has one.
  double mean;
  uint64_t arguments = 0;  ///< A bit for each that this depends on, by its index modulo 64.
};

/// For a launch of so many work-items, with no argument larger than `integer`.
Runs count_runs(const llvm::Function& kernel, const llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution,
                const protocol::LaunchClass& launch, uint64_t items, uint64_t integer);

}  // namespace heddle::compiler
