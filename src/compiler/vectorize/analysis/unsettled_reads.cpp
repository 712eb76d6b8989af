#include "compiler/vectorize/analysis/unsettled_reads.h"

#include <llvm/ADT/IntEqClasses.h>

#include "compiler/base/marks.h"
#include "compiler/passes/memory_objects.h"

namespace heddle::compiler {
using namespace llvm;

SmallPtrSet<const Instruction*, 8> find_unsettled_reads(const Function& function) {
  // Barriers cut blocks into pieces, and the pieces that a branch connects are one interval.
  DenseMap<const BasicBlock*, unsigned> first_piece;
  for (const BasicBlock& block : function) first_piece.try_emplace(&block, first_piece.size());
  unsigned pieces = first_piece.size();
  IntEqClasses intervals(pieces);
  SmallVector<std::pair<const Instruction*, unsigned>> accesses;
  for (const BasicBlock& block : function) {
    unsigned piece = first_piece[&block];
    for (const Instruction& instruction : block) {
      if (called_primitive(instruction) == Primitive::Barrier)
        intervals.grow((piece = pieces++) + 1);
      else if (instruction.mayReadOrWriteMemory() && !called_primitive(instruction))
        accesses.emplace_back(&instruction, piece);
    }
    for (const BasicBlock* successor : successors(&block)) intervals.join(piece, first_piece[successor]);
  }
  intervals.compress();

  std::vector<SmallVector<Whereabouts>> written(intervals.getNumClasses());
  for (const auto& [access, piece] : accesses)
    if (access->mayWriteToMemory() && !is_contained(written[intervals[piece]], object_of(*access)))
      written[intervals[piece]].push_back(object_of(*access));
  SmallPtrSet<const Instruction*, 8> unsettled;
  for (const auto& [access, piece] : accesses) {
    if (access->hasMetadata(LLVMContext::MD_invariant_load) || access->hasMetadata(kSameForGroup)) continue;
    const auto overlaps = [object = object_of(*access)](const Whereabouts& other) {
      return may_overlap(object, other);
    };
    if (access->mayReadFromMemory() && any_of(written[intervals[piece]], overlaps)) unsettled.insert(access);
  }
  return unsettled;
}

}  // namespace heddle::compiler
