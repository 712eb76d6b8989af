#pragma once
#include <llvm/ADT/SmallVector.h>
#include <llvm/Analysis/LoopInfo.h>

/// Loops that wait for another work-item. A group normally runs one part after another, from barrier to barrier, so a
/// part that waited for a later one would never end. Sub-groups may do that, and then each gets a fiber.
namespace heddle::compiler {

/// The atomic and volatile accesses in the loop that decide when it ends.
llvm::SmallVector<const llvm::Instruction*> awaited_accesses(const llvm::Loop& loop);

/// If a loop of the prepared kernel may wait, has each such loop give way to the other fibers, turns the barriers
/// into calls that do so too, and returns true. With `in_lanes` a fiber is a sub-group, and otherwise a work-item.
bool give_way_in_waits(llvm::Function& kernel, bool in_lanes);

}  // namespace heddle::compiler
