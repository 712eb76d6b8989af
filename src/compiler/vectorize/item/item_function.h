#pragma once
#include <llvm/IR/Function.h>

#include <array>

#include "compiler/prepare/prepare.h"

/// An item function is the code of one work-item with everything that it depends on as a parameter. The kernel becomes
/// one, and so does each region cut from it.
namespace heddle::compiler {

enum Parameter : unsigned {
  // These differ between work-items. Global ids are i32 if the launch class allows, else i64; the others are i32.
  kLocalId = 0,   ///< Three, one for each dimension.
  kGlobalId = 3,  ///< Three.
  kItem = 6,      ///< The local linear id.
  kLane = 7,      ///< The place among the work-items that run together.

  kLanes = 8,       ///< i64: how many work-items run together.
  kGroupId = 9,     ///< Three i64.
  kLocalSize = 12,  ///< Three i32.
  kCapacity = 15,   ///< i64: the group's size, padded.
  kLaunch,
  kArguments,
  kLocalArguments,
  kLocalVariables,  ///< The start of the scratch memory.
  kLaneMemory,      ///< Private data that lasts for one region.
  kItemMemory,      ///< Private data that lasts across barriers.
  kScratchEnd,
  kSaved,  ///< The group's uniform values, as the region found them...
  kNext,   ///< ...and as it leaves them, after an i32 that numbers the next region.
  kParameterCount,
};

using Parameters = std::array<llvm::Value*, kParameterCount>;

/// The sizes of the memory that an item function addresses.
struct Frame {
  uint64_t local_bytes = 0;
  uint64_t lane_bytes = 0;  ///< For each lane.
  uint64_t item_bytes = 0;  ///< For each work-item of kCapacity.
  uint64_t uniform_bytes = 8;
};

/// A transposed kernel's item function and entry point exchange the first two dimensions.
inline unsigned exchanged(unsigned dimension, bool transposed) {
  return transposed && dimension < 2 ? 1 - dimension : dimension;
}

/// Moves the kernel's body into a new item function and deletes the kernel. Arguments become loads, local variables
/// get a place in scratch memory, and of the primitives only barriers and sub-group exchanges remain.
llvm::Function* make_item_function(const PreparedKernel& kernel, bool transposed, Frame& frame);

/// Tells the optimiser that a parameter is below `limit`.
void bound_parameter(llvm::Function& item_function, unsigned parameter, uint64_t limit);

/// The parameter that `pointer` is an offset from, if any.
std::optional<unsigned> base_parameter(const llvm::Value& pointer);

/// Whether the instruction gives the same result, without trapping, wherever in a region it is computed from the same
/// operands. (A division needs its divisor guarded: see clone_anywhere.)
bool can_compute_anywhere(const llvm::Instruction& instruction);

/// Copies such an instruction with new operands, dropping what held only in its own place.
llvm::Value* clone_anywhere(llvm::IRBuilderBase& builder, const llvm::Instruction& instruction,
                            llvm::ArrayRef<llvm::Value*> operands);

}  // namespace heddle::compiler
