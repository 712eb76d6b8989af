#pragma once
#include <complex>
#include <cstdint>

namespace apps {

/// The host holds values in double precision, whatever the device computes in.
using Complex = std::complex<double>;

enum class Precision : uint8_t { Single, Double };

struct Problem {
  size_t size = 0;
  Precision precision = Precision::Single;
  bool inverse = false;
};

}  // namespace apps
