#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/output_file.h"
#include "fft/problem.h"

namespace apps {

inline constexpr size_t kDefaultSize = 1024;
inline constexpr size_t kMaxSize = size_t{1} << 28;  ///< Padded, a row's indices still fit the kernels' ints.

/// Where rows come from, and what becomes of their transforms. Every rank reads and encodes; only the root writes.
class Job {
 public:
  virtual ~Job() = default;

  /// Fills `values` with whole rows from `first` on. Calls move forward through the input.
  virtual void read(size_t first, std::span<Complex> values) = 0;

  /// Turns transformed rows into `encoded_row_bytes` each.
  virtual void encode(std::span<const Complex> values, std::byte* encoded) const = 0;

  /// Called first, then append() for each batch in order, then finish().
  virtual void begin(OutputFile& file) = 0;
  virtual void append(OutputFile& file, std::span<const std::byte> encoded) = 0;
  virtual void finish(OutputFile& file) = 0;

  size_t rows = 0;
  size_t size = 0;
  Precision precision = Precision::Single;
  size_t encoded_row_bytes = 0;
};

/// .npy to .npy. `size` is NumPy's `n`.
std::unique_ptr<Job> make_array_job(const std::string& input, std::optional<size_t> size);

/// A sound file to a picture with time to the right and frequency upwards.
std::unique_ptr<Job> make_spectrogram_job(const std::string& input, size_t size);

}  // namespace apps
