#pragma once
#include <llvm/Analysis/ScalarEvolution.h>

#include "compiler/base/optimiser.h"

namespace heddle::compiler::gpu {

enum class Unrolling : uint8_t {
  Usual,
  FewThreads,  ///< Only a thread's own loads can overlap.
  Deep,        ///< For a rival plan: also where a warp may lose by it.
};

/// Unrolls loops of constant length fully, up to a size that a GPU's instruction cache holds, and other small inner
/// loops in part, so that their loads overlap and merge.
void unroll_loops(llvm::Function& function, Unrolling depth, Optimiser& optimiser);

/// A deep plan leaves a short loop of uneven length that only reads to the target, with this among its metadata.
inline constexpr const char* kPredicateRounds = "heddle.loop.predicate";

/// Whether a loop is one block that can also run past its end, given that its loads are then left out.
bool can_predicate_rounds(const llvm::Loop& loop, llvm::ScalarEvolution& evolution);

}  // namespace heddle::compiler::gpu
