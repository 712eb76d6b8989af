#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <span>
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

/// Some kernels exchange values within sub-groups of one of these sizes.
RandomKernel make_random_kernel(uint32_t seed, std::span<const uint32_t> sub_group_sizes);

}  // namespace heddle::test
