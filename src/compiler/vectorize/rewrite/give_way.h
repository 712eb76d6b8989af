#pragma once
#include <llvm/IR/Function.h>

/// Loops that wait for another work-item. A group normally runs one part after another, from barrier to barrier, so a
/// part that waited for a later one would never end. Sub-groups may do that, and then each gets a fiber.
namespace heddle::compiler {

enum class Fiber : uint8_t { WorkItem, SubGroup };

/// Has each loop of the prepared kernel that may wait give way to the other fibers, and turns the barriers into calls
/// that do so too.
void give_way_in_waits(llvm::Function& kernel, Fiber fiber);

}  // namespace heddle::compiler
