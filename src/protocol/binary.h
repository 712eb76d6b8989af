#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/launch_class.h"
#include "protocol/module.h"

/// A program binary is "HEDDLE\r\n", the format version (4 bytes), the hash of the rest (16 bytes), and an encoded
/// ProgramBinary. Every release must open what an earlier one stored.
namespace heddle::protocol {

/// 2 added Module::address_bits, which a reader of 1 would pass over.
inline constexpr uint32_t kBinaryVersion = 2;

struct ProgramBinary {
  Module module;
  std::string target;  ///< The Request::target that `code` was made for.
  /// Empty, or the general variant of each of module.kernels, internal ones included, in their order.
  std::vector<KernelCode> code;

  template <class Archive>
  void fields(Archive& archive) {
    archive(module, target, code);
  }
};

std::string write_binary(const ProgramBinary& binary);

/// Empty, with the reason in `problem`, unless the bytes are whole and their metadata is consistent.
std::optional<ProgramBinary> read_binary(std::string_view bytes, std::string& problem);

}  // namespace heddle::protocol
