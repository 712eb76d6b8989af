#pragma once
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace heddle {

/// A 128-bit content hash (XXH3), for cache keys and checksums. It is not proof against an adversary.
struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Hash&) const = default;
  std::string hex() const;
  template <class Archive>
  void fields(Archive& archive) {
    archive(low, high);
  }
};

Hash hash_bytes(std::string_view bytes);

}  // namespace heddle
