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

struct MemoryObject {
  enum Kind : uint8_t {
    kAny,  ///< Of its address space.
    kAliasSet,
    kVariable,
    kReadOnly,  ///< Constants, the launch's description and its argument block.
    kProgramScope,
    kPrintfBuffer,
    kShadow,  ///< Checked mode's.
    kSlot,    ///< Holds a value across barriers.
  };

  AddressSpace space = kGlobal;  ///< kPrivate, kLocal or kGlobal.
  Kind kind = kAny;
  unsigned number = 0;

  bool operator==(const MemoryObject&) const = default;
};

/// Empty stands for all memory. LLVM may widen or drop an access's object at any time, but never narrows it.
using Whereabouts = std::optional<MemoryObject>;

bool may_overlap(const Whereabouts& a, const Whereabouts& b);

void set_object(llvm::Instruction& access, const Whereabouts& object);
Whereabouts object_of(const llvm::Instruction& access);
inline std::optional<AddressSpace> tagged_space(const llvm::Instruction& access) {
  const Whereabouts object = object_of(access);
  return object ? std::optional(object->space) : std::nullopt;
}

/// Tags the kernel's accesses, marks loads from buffers that nothing writes as invariant, and answers the
/// AddressSpaceOf calls that it can.
void tag_memory_objects(llvm::Function& kernel, const protocol::KernelInfo& info, const protocol::LaunchClass& launch);

}  // namespace heddle::compiler
