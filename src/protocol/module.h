#pragma once
#include <array>
#include <cstdint>
#include <string>
#include <vector>

/// A compiled program before machine code, and what the driver must know about it. These structs are stored in
/// program binaries: append members and enumerators, never reorder them.
namespace heddle::protocol {

/// An address or an offset has 8 bytes of the argument block on every device.
enum class ArgumentKind : uint8_t {
  Value,    ///< `size` bytes, as given.
  Buffer,   ///< A global or constant pointer: 8 bytes, the device address.
  Local,    ///< A local pointer: 8 bytes, the offset into the launch's local memory.
  Image,    ///< An ImageDescriptor.
  Sampler,  ///< 4 bytes of sampler bits.
  Pipe,     ///< 8 bytes, the device address of a PipeHeader.
  Queue,    ///< 8 bytes that mean something only to the runtime.
};

struct ArgumentInfo {
  ArgumentKind kind = ArgumentKind::Value;
  uint32_t offset = 0;  ///< In the argument block.
  uint32_t size = 0;
  std::string name;
  std::string type_name;
  uint32_t address_qualifier = 0;  ///< CL_KERNEL_ARG_ADDRESS_*
  uint32_t access_qualifier = 0;   ///< CL_KERNEL_ARG_ACCESS_*
  uint32_t type_qualifier = 0;     ///< CL_KERNEL_ARG_TYPE_*
  uint32_t image_type = 0;         ///< CL_MEM_OBJECT_*, for an image.
  bool may_write = true;           ///< False if the kernel certainly never writes through this argument.
  bool is_integer = false;         ///< A scalar integer, which a launch class may fix.
  uint64_t most_bytes = 0;         ///< If not 0, the largest buffer or local memory that it takes.
  /// It repeats a part of the struct in argument `whole`, and is set with that. These come last; the API hides them.
  bool is_member = false;
  uint32_t whole = 0;
  uint32_t member_offset = 0;

  template <class Archive>
  void fields(Archive& archive) {
    archive(kind, offset, size, name, type_name, address_qualifier, access_qualifier, type_qualifier, image_type,
            may_write, is_integer, most_bytes, is_member, whole, member_offset);
  }
};

struct KernelInfo {
  std::string name;
  std::vector<ArgumentInfo> arguments;
  uint32_t argument_bytes = 0;                    ///< The size of the argument block.
  std::string attributes;                         ///< CL_KERNEL_ATTRIBUTES
  std::array<uint32_t, 3> required_local_size{};  ///< Zeros if there is none.
  uint32_t required_sub_group_size = 0;
  uint64_t local_bytes = 0;    ///< Of the kernel's own `local` variables.
  uint64_t private_bytes = 0;  ///< Per work-item, before optimisation.
  /// False if the kernel cannot tell how its range is cut into groups, so that a device may cut it as it likes.
  bool observes_groups = true;
  bool uses_sub_groups = false;
  bool uses_printf = false;
  bool enqueues_kernels = false;
  bool needs_uniform_groups = true;
  bool has_argument_names = true;  ///< False for SPIR-V that does not carry them.
  bool internal = false;           ///< Made by the compiler (a block, an initialiser): the API does not list it.
  bool cooperates = true;          ///< False if the work-items of a group share nothing but their ids.
  bool uses_atomics = true;
  bool follows_pointers = true;      ///< False if it reaches global memory only through its arguments.
  uint64_t required_sub_groups = 0;  ///< If not 0, how many each group must have.

  /// A kernel for Intel's sub-groups may count on their ending with its rows, as they do on Intel's devices. So on a
  /// device that `narrows` them, rows of a required, shorter length are the sub-groups.
  uint32_t sub_group_size(uint32_t usual, bool narrows) const {
    if (required_sub_group_size != 0) return required_sub_group_size;
    const uint32_t row = required_local_size[0];
    return narrows && (row == 4 || row == 8) && required_local_size[1] * required_local_size[2] > 1 ? row : usual;
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(name, arguments, argument_bytes, attributes, required_local_size, required_sub_group_size, local_bytes,
            private_bytes, observes_groups, uses_sub_groups, uses_printf, enqueues_kernels, needs_uniform_groups,
            has_argument_names, internal, cooperates, uses_atomics, follows_pointers, required_sub_groups);
  }
};

/// A program-scope variable that the host may read and write by name.
struct HostVariable {
  std::string name;
  uint64_t offset = 0;  ///< In the program-scope storage.
  uint64_t size = 0;

  template <class Archive>
  void fields(Archive& archive) {
    archive(name, offset, size);
  }
};

enum class ModuleKind : uint8_t { Object, Library, Executable };

/// The internal kernel that fills in zeroed program-scope storage. Run it once, with one work-item.
inline constexpr const char* kInitialiserKernel = "__heddle_initialise";

struct Module {
  ModuleKind kind = ModuleKind::Object;
  std::string ir;                    ///< Heddle IR, as LLVM bitcode. Build options that matter later are in it.
  std::vector<KernelInfo> kernels;   ///< Only for an executable.
  uint64_t global_bytes = 0;         ///< Program-scope storage. If not zero, `kernels` has kInitialiserKernel.
  uint64_t global_alignment = 4096;  ///< Of that storage. The default is for binaries that did not record it.
  std::vector<HostVariable> host_variables;
  uint32_t address_bits = 64;  ///< Of pointers and `size_t`: 32 or 64. Format version 1 has only 64.

  template <class Archive>
  void fields(Archive& archive) {
    archive(kind, ir, kernels, global_bytes, global_alignment, host_variables, address_bits);
  }
};

}  // namespace heddle::protocol
