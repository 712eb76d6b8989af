// Program binaries. The checksum is mended, so that damage reaches the decoder.
#include "protocol/binary.h"

#include <cstring>

#include "fuzz.h"
#include "support/hash.h"

void try_input(std::string_view input) {
  using namespace heddle::protocol;
  constexpr size_t kHashAt = 12, kBodyAt = kHashAt + sizeof(heddle::Hash);
  std::string bytes(input), problem;
  if (bytes.size() >= kBodyAt) {
    const heddle::Hash hash = heddle::hash_bytes(input.substr(kBodyAt));
    std::memcpy(&bytes[kHashAt], &hash, sizeof hash);
  }
  const auto binary = read_binary(bytes, problem);
  expect(binary.has_value() == problem.empty());
  if (!binary) return;
  const std::string written = write_binary(*binary);
  const auto again = read_binary(written, problem);
  expect(again && write_binary(*again) == written);
}
