#include "fft/tables.h"

#include <bit>
#include <numbers>

#include "fft/reference.h"

namespace apps {
namespace {

Complex root(size_t k, size_t size) {
  // The smaller of the two angles is the more exact.
  const double turns = 2 * k > size ? static_cast<double>(size - k) : -static_cast<double>(k);
  return std::polar(1.0, 2 * std::numbers::pi * turns / static_cast<double>(size));
}

}  // namespace

std::vector<Complex> roots_of_unity(size_t size) {
  std::vector<Complex> roots(size);
  for (size_t k = 0; k < size; k++) roots[k] = root(k, size);
  return roots;
}

size_t Chirp::padded_size(size_t size) { return std::has_single_bit(size) ? size : std::bit_ceil(2 * size - 1); }

Chirp::Chirp(size_t size) : factors(size), spectrum(padded_size(size)) {
  const size_t padded = spectrum.size();
  std::vector<Complex> filter(padded);
  for (size_t k = 0; k < size; k++) {
    factors[k] = root(k * k % (2 * size), 2 * size);
    filter[k] = filter[(padded - k) % padded] = std::conj(factors[k]) / static_cast<double>(padded);
  }
  double_fft_in_c(reinterpret_cast<const double*>(filter.data()), reinterpret_cast<double*>(spectrum.data()),
                  reinterpret_cast<const double*>(roots_of_unity(padded).data()), static_cast<long>(padded), 0);
}

}  // namespace apps
