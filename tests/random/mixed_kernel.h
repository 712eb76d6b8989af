#pragma once
#include <cstdint>
#include <string>

namespace heddle::test {

inline constexpr size_t kMixedRecordBytes = 512;

/// A seeded random kernel over every scalar and vector type, with conversions, reinterpretations and packed stores.
/// Its signature is (global const uchar* in, global uchar* out), with a record of each for every work-item. All its
/// operations are exact and none makes a NaN, so every device must give the same bytes.
std::string make_mixed_kernel(uint32_t seed);

}  // namespace heddle::test
