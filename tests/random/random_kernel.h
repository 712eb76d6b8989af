#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace heddle::test {

/// A seeded random kernel with its launch, and the answer worked out with no compiler.
/// Its signature is (global const uint* in, global uint* out, global uint* totals, local uint* shared, uint n).
struct RandomKernel {
  static constexpr uint32_t kInputWords = 1024;
  static constexpr uint32_t kTotals = 8;

  std::string source;
  unsigned dimensions = 1;
  std::array<size_t, 3> global{1, 1, 1}, local{1, 1, 1}, offset{};
  uint32_t n = 0;
  std::vector<uint32_t> in, out, totals;  ///< `out` and `totals` are as expected, after starting as zeros.
};

/// With a `sub_group_size`, some kernels exchange values within sub-groups of that size.
RandomKernel make_random_kernel(uint32_t seed, unsigned sub_group_size);

}  // namespace heddle::test
