#include "fft/transform.h"

#include <numbers>

#include "kernel_source.h"

namespace apps {
namespace {

constexpr size_t kLocalSize = 1024;  ///< The size that fft1024 does in one launch.

}  // namespace

std::vector<Complex> roots_of_unity(size_t size) {
  std::vector<Complex> roots(size);
  const double step = -2 * std::numbers::pi / static_cast<double>(size);
  for (size_t k = 0; k < size; k++) roots[k] = Complex(std::polar(1.0, step * static_cast<double>(k)));
  return roots;
}

Transform::Transform(const cl::Device& device, size_t size, size_t most_rows, bool inverse)
    : size_(size), compute_(device, kKernelSource) {
  const size_t bytes = most_rows * size * sizeof(Complex);
  input_ = cl::Buffer(compute_.context, CL_MEM_READ_ONLY, bytes);
  output_ = cl::Buffer(compute_.context, CL_MEM_READ_WRITE, bytes);
  const float sign = inverse ? -1 : 1, scale = inverse ? 1 / static_cast<float>(size) : 1;
  const cl_float2 in{{1, sign}}, out{{scale, sign * scale}};
  size == kLocalSize ? plan_in_local_memory(in, out) : plan_in_passes(in, out, bytes);
}

void Transform::plan_in_local_memory(cl_float2 in, cl_float2 out) {
  const std::vector<Complex> roots = roots_of_unity(kLocalSize);
  std::vector<float> table(2 * kLocalSize);
  for (size_t i = 0; i < kLocalSize; i++) {
    table[i] = roots[i / 64 * (i % 64)].real();
    table[kLocalSize + i] = roots[i / 64 * (i % 64)].imag();
  }
  roots_ = compute_.upload(table);
  const cl::LocalSpaceArg exchange = cl::Local((1056 + 1024) * sizeof(float));
  passes_.push_back({compute_.kernel("fft1024", input_, output_, roots_, in, out, exchange, exchange), 16});
}

void Transform::plan_in_passes(cl_float2 in, cl_float2 out, size_t bytes) {
  roots_ = compute_.upload(roots_of_unity(size_));
  spare_ = cl::Buffer(compute_.context, CL_MEM_READ_WRITE, bytes);
  const cl_float2 same{{1, 1}};
  size_t span = 1;
  do {
    const size_t rest = size_ / span, radix = rest >= 16 ? 16 : std::min<size_t>(rest, 4);
    std::swap(output_, spare_);  // Each pass reads what the one before it wrote.
    passes_.push_back({compute_.kernel(("pass" + std::to_string(radix)).c_str(), span == 1 ? input_ : spare_, output_,
                                       roots_, span == 1 ? in : same, radix == rest ? out : same,
                                       static_cast<cl_int>(size_), static_cast<cl_int>(span)),
                       radix});
    span *= radix;
  } while (span < size_);
}

void Transform::write(std::span<const Complex> rows) const {
  compute_.queue.enqueueWriteBuffer(input_, CL_BLOCKING, 0, rows.size_bytes(), rows.data());
}

void Transform::run(size_t rows) const {
  for (const auto& [kernel, radix] : passes_) {
    if (size_ == kLocalSize)
      compute_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, {16, 4 * rows}, {16, 4});
    else
      compute_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, rows * size_ / radix);
  }
  compute_.queue.finish();
}

void Transform::read(std::span<Complex> rows) const {
  compute_.queue.enqueueReadBuffer(output_, CL_BLOCKING, 0, rows.size_bytes(), rows.data());
}

}  // namespace apps
