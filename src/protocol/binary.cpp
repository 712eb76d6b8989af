#include "protocol/binary.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "protocol/codec.h"
#include "protocol/launch_abi.h"
#include "support/format.h"
#include "support/hash.h"

namespace heddle::protocol {
namespace {

constexpr std::string_view kMagic = "HEDDLE\r\n";
constexpr size_t kHashOffset = kMagic.size() + sizeof kBinaryVersion;
constexpr size_t kHeaderSize = kHashOffset + sizeof(Hash);
constexpr uint32_t kLargestArgumentBlock = 1 << 24;

bool has_fitting_size(const ArgumentInfo& argument) {
  switch (argument.kind) {
  case ArgumentKind::Value: return !argument.is_integer || argument.size <= sizeof(uint64_t);
  case ArgumentKind::Image: return argument.size == sizeof(ImageDescriptor);
  case ArgumentKind::Sampler: return argument.size == sizeof(uint32_t);
  case ArgumentKind::Buffer:
  case ArgumentKind::Local:
  case ArgumentKind::Pipe:
  case ArgumentKind::Queue: return argument.size == sizeof(uint64_t);
  }
  return false;
}

bool lies_in_whole(const ArgumentInfo& member, const KernelInfo& kernel, uint32_t address_bits) {
  const uint32_t size = member.kind == ArgumentKind::Buffer ? address_bits / 8 : member.size;
  return member.whole < kernel.arguments.size() &&
         uint64_t{member.member_offset} + size <= kernel.arguments[member.whole].size;
}

bool is_consistent(const KernelInfo& kernel, uint32_t address_bits) {
  return kernel.argument_bytes <= kLargestArgumentBlock &&
         std::ranges::all_of(kernel.arguments, [&](const ArgumentInfo& argument) {
           return has_fitting_size(argument) && uint64_t{argument.offset} + argument.size <= kernel.argument_bytes &&
                  (!argument.is_member || lies_in_whole(argument, kernel, address_bits));
         });
}

bool is_consistent(const ProgramBinary& binary) {
  const Module& module = binary.module;
  const auto is_inside = [&](const HostVariable& variable) {
    return variable.offset <= module.global_bytes && variable.size <= module.global_bytes - variable.offset;
  };
  return module.kind <= ModuleKind::Executable && (module.address_bits == 32 || module.address_bits == 64) &&
         std::ranges::all_of(module.host_variables, is_inside) && std::has_single_bit(module.global_alignment) &&
         module.global_alignment <= UINT32_MAX &&
         (binary.code.empty() || binary.code.size() == module.kernels.size()) &&
         std::ranges::all_of(module.kernels,
                             [&](const KernelInfo& kernel) { return is_consistent(kernel, module.address_bits); });
}

}  // namespace

std::string write_binary(const ProgramBinary& binary) {
  const std::string body = encode(binary);
  const Hash hash = hash_bytes(body);
  std::string bytes(kMagic);
  bytes.append(reinterpret_cast<const char*>(&kBinaryVersion), sizeof kBinaryVersion);
  bytes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
  return bytes + body;
}

std::optional<ProgramBinary> read_binary(std::string_view bytes, std::string& problem) {
  const auto refuse = [&](std::string reason) {
    problem = std::move(reason);
    return std::nullopt;
  };
  if (bytes.size() < kHeaderSize || !bytes.starts_with(kMagic)) return refuse("it is not a Heddle program binary");
  uint32_t version = 0;
  Hash hash;
  std::memcpy(&version, &bytes[kMagic.size()], sizeof version);
  std::memcpy(&hash, &bytes[kHashOffset], sizeof hash);
  if (version == 0 || version > kBinaryVersion)
    return refuse(format("it has format version {}, and this release reads up to {}", version, kBinaryVersion));
  bytes.remove_prefix(kHeaderSize);
  if (hash != hash_bytes(bytes)) return refuse("its checksum is wrong, so it is truncated or damaged");
  std::optional<ProgramBinary> binary = decode<ProgramBinary>(bytes);
  if (!binary || !is_consistent(*binary)) return refuse("its metadata is damaged");
  return binary;
}

}  // namespace heddle::protocol
