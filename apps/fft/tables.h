#pragma once
#include <vector>

#include "fft/problem.h"

namespace apps {

/// exp(-2 pi i k / size) for each k below `size`.
std::vector<Complex> roots_of_unity(size_t size);

/// Bluestein's algorithm gives a transform of any size by way of a power of two: multiply by `factors`, pad with zeros,
/// transform, multiply by `spectrum`, transform back without scaling, and multiply by `factors` again.
struct Chirp {
  explicit Chirp(size_t size);

  static size_t padded_size(size_t size);

  std::vector<Complex> factors;
  std::vector<Complex> spectrum;
};

}  // namespace apps
