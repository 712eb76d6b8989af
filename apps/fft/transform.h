#pragma once
#include <complex>
#include <span>

#include "common/compute.h"

namespace apps {

using Complex = std::complex<float>;

/// exp(-2 pi i k / size) for each k below `size`.
std::vector<Complex> roots_of_unity(size_t size);

/// FFTs of up to `most_rows` rows of `size` values on one device, with NumPy's signs and scaling.
class Transform {
 public:
  Transform(const cl::Device& device, size_t size, size_t most_rows, bool inverse);

  void write(std::span<const Complex> rows) const;
  void run(size_t rows) const;
  void read(std::span<Complex> rows) const;

 private:
  struct Pass {
    cl::Kernel kernel;
    size_t radix;
  };

  void plan_in_local_memory(cl_float2 in, cl_float2 out);
  void plan_in_passes(cl_float2 in, cl_float2 out, size_t bytes);

  size_t size_;
  Compute compute_;
  cl::Buffer input_, output_, spare_, roots_;
  std::vector<Pass> passes_;
};

}  // namespace apps
