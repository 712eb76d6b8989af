#pragma once
#include <complex>
#include <span>

#include "common/compute.h"
#include "fft/problem.h"

namespace apps {

/// FFTs of up to `most_rows` rows on one device, with NumPy's signs and scaling.
class Transform {
 public:
  Transform(const cl::Device& device, const Problem& problem, size_t most_rows);

  void write(std::span<const Complex> rows) const;
  void run(size_t rows) const;
  void read(std::span<Complex> rows) const;

 private:
  struct Launch {
    cl::Kernel kernel;
    size_t items_per_row;
    bool one_group_per_row = false;
  };
  /// What a kernel multiplies its input and its output by, part by part.
  struct Scales {
    Complex in{1, 1}, out{1, 1};
  };

  void add_power_of_two(size_t size, const Scales& scales);
  void add_in_local_memory(const Scales& scales);
  void add_by_chirp(const Scales& scales);
  /// A launch that reads what the one before it wrote.
  template <class... More>
  void add(const std::string& name, size_t items_per_row, const cl::Buffer& table, const Scales& scales,
           const More&... more);
  cl::Buffer upload(std::span<const Complex> values) const;

  size_t value_bytes() const { return problem_.precision == Precision::Double ? 16 : 8; }

  Problem problem_;
  Compute compute_;
  cl::Buffer input_, output_, spare_;
  std::vector<cl::Buffer> tables_;  ///< A kernel does not keep its arguments alive.
  std::vector<Launch> launches_;
};

}  // namespace apps
