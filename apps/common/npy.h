#pragma once
#include <complex>
#include <memory>
#include <string>
#include <vector>

#include "common/output_file.h"

namespace apps {

/// A NumPy .npy file of numbers, seen as rows along its last axis.
class NpyReader {
 public:
  explicit NpyReader(const std::string& path);

  const std::vector<size_t>& shape() const { return shape_; }
  size_t rows() const { return rows_; }
  /// Whether its numbers are floats of at most 32 bits, which NumPy transforms in single precision.
  bool is_single_precision() const { return (kind_ == 'f' || kind_ == 'c') && number_bytes_ <= 4; }

  /// Reads rows [first, first + count) in C order, each cut or padded with zeros to `length` values.
  void read(size_t first, size_t count, size_t length, std::complex<double>* values) const;

 private:
  struct Unmap {
    size_t bytes;
    void operator()(char* start) const;
  };

  void map(const std::string& path);
  void parse_header();
  void parse_type(std::string_view type);
  size_t value_bytes() const { return number_bytes_ * (kind_ == 'c' ? 2 : 1); }
  size_t start_of_row(size_t row) const;
  double number_at(const char* at) const;

  std::unique_ptr<char, Unmap> file_{nullptr, {0}};
  const char* data_ = nullptr;
  std::vector<size_t> shape_;
  size_t rows_ = 1;
  size_t number_bytes_ = 0;  ///< Of a real number, or of half of a complex one.
  char kind_ = 0;            ///< NumPy's letter: b, i, u, f or c.
  bool swapped_ = false;
  bool fortran_order_ = false;
};

/// Starts a .npy file in C order and the host's byte order. `type` is NumPy's, such as "f4".
void write_npy_header(OutputFile& file, const std::string& type, const std::vector<size_t>& shape);

}  // namespace apps
