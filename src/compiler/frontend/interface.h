#pragma once
#include <llvm/IR/Module.h>

#include "protocol/module.h"

/// What SPIR-V can say of a program's interface, and OpenCL C cannot. The reader leaves it in string attributes.
namespace heddle::compiler {

inline constexpr const char* kSubGroupCount = "heddle.sub-groups";  ///< On a kernel: how many a group must have.
inline constexpr const char* kMostBytes = "heddle.most-bytes";      ///< On a pointer argument: the largest object.
inline constexpr const char* kHostName = "heddle.host-name";        ///< On a variable that the host may access.

/// Notes that the runtime is to fill in `argument` from `offset` in the argument numbered `whole`.
void mark_as_member(llvm::Argument& argument, unsigned whole, uint64_t offset);

/// Notes that `variable` lies at `offset` in the program's storage.
void record_placement(llvm::GlobalVariable& variable, uint64_t offset);

/// Adds all of that to the description of the executable that was made of `module`.
void describe_interface(const llvm::Module& module, protocol::Module& executable);

}  // namespace heddle::compiler
