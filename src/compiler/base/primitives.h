#pragma once
#include <llvm/IR/IRBuilder.h>

#include <optional>

/// Heddle IR is Clang's spir64 or spir IR with these changes: an image is a `ptr` to an ImageDescriptor, a sampler is
/// an `i32` of sampler bits, and the other opaque types are a `ptr`. Built-ins are calls by their mangled names until
/// link_builtins() defines them in terms of the primitives here, which each target lowers. Their types are the same
/// with either width of pointer.
namespace heddle::compiler {

enum AddressSpace : unsigned { kPrivate = 0, kGlobal = 1, kConstant = 2, kLocal = 3, kGeneric = 4 };

/// The function's name is `__heddle_` and the enumerator in snake case.
enum class Primitive : uint8_t {
  // i64 (i32 dimension). The dimension must fold to 0, 1 or 2.
  GlobalId,
  LocalId,
  GroupId,
  GlobalSize,
  LocalSize,
  EnqueuedLocalSize,
  NumGroups,
  GlobalOffset,

  WorkDim,  ///< i32 ()
  Barrier,  ///< void (): the whole group, all memory.

  // A sub-group is a run of consecutive local linear ids.
  SubGroupMaxSize,  ///< i32 (): a constant power of two, at most 32.
  SubGroupLane,     ///< i32 (): the local linear id modulo that size.
  SubGroupBallot,   ///< i32 (i32 predicate): a bit for each lane that is here with a non-zero predicate.
  SubGroupShuffle,  ///< i32 (i32 value, i32 lane): that lane's value; arbitrary, but not poison, if it is not here.
  SubGroupBarrier,  ///< void ()

  ImageFormat,     ///< i32 (ptr image): ImageDescriptor::format. Folds before callees that take it are inlined.
  AddressSpaceOf,  ///< i32 (ptr addrspace(4)): kPrivate, kGlobal or kLocal.
  PrintfBuffer,    ///< ptr addrspace(1) (): the launch's PrintfHeader.
  HostCall,        ///< i64 (i32 service, ptr request): Launch::host_call, once for each work-item. CPU only.
  Globals,         ///< ptr addrspace(1) (): the program-scope storage.
  CheckState,      ///< ptr (): Launch::check_state. CPU only.
  CheckReport,     ///< void (i32 site, i32 object, i64, i64): see protocol::CheckKind. check_kernel() lowers it.
};

std::optional<Primitive> primitive_of(const llvm::Function& function);

/// The primitive that `value` calls, if it is such a call.
std::optional<Primitive> called_primitive(const llvm::Value& value);

/// Whether it takes a dimension, as get_global_id() does.
bool is_per_dimension(Primitive primitive);
/// Whether `value` is a ballot, a shuffle or a sub-group barrier.
bool exchanges_in_sub_group(const llvm::Value& value);

/// Gives the primitives that `module` declares the attributes that the optimiser may rely on.
void annotate_primitives(llvm::Module& module);

llvm::CallInst* call_primitive(llvm::IRBuilderBase& builder, Primitive primitive,
                               llvm::ArrayRef<llvm::Value*> arguments = {});

}  // namespace heddle::compiler
