#pragma once
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>

#include "compiler/base/primitives.h"
#include "protocol/launch_class.h"
#include "protocol/module.h"

/// Works out which object each access touches, and records it as type-based alias metadata with one "type" per
/// object. Unlike `noalias`, that stays true across barriers; unlike scopes, it costs the same for any number of them.
namespace heddle::compiler {

/// Local variables are marked with this section, since a CPU has no address space for them.
inline constexpr const char* kLocalSection = "heddle.local";

inline bool is_local_variable(const llvm::GlobalVariable& variable) { return variable.getSection() == kLocalSection; }

/// The tag of an object in `space`. Objects with different names never overlap. An empty name covers the whole space.
llvm::MDNode* object_tag(llvm::LLVMContext& context, AddressSpace space, const llvm::Twine& name);

/// kPrivate, kLocal or kGlobal, if the access has a tag.
std::optional<AddressSpace> tagged_space(const llvm::Instruction& access);

/// Tags the kernel's accesses, marks loads from buffers that nothing writes as invariant, and answers the
/// AddressSpaceOf calls that it can.
void tag_memory_objects(llvm::Function& kernel, const protocol::KernelInfo& info, const protocol::LaunchClass& launch);

}  // namespace heddle::compiler
