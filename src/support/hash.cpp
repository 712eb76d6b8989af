#include "support/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace heddle {

std::string Hash::hex() const {
  std::string text;
  for (const uint64_t half : {high, low})
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[(half >> shift) & 15];
  return text;
}

Hash hash_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace heddle
