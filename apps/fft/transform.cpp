#include "fft/transform.h"

#include <algorithm>
#include <bit>

#include "common/fail.h"
#include "fft/tables.h"
#include "kernel_source.h"

namespace apps {
namespace {

constexpr size_t kLocalSize = 1024;  ///< The size that fft1024 does in one launch.

using Single = std::complex<float>;

const char* build_options(const cl::Device& device, Precision precision) {
  if (precision == Precision::Single) return "";
  if (!device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>())
    fail(label_of(device), " has no double precision; save the array as float32 or complex64");
  return "-DDOUBLE";
}

}  // namespace

Transform::Transform(const cl::Device& device, const Problem& problem, size_t most_rows)
    : problem_(problem), compute_(device, kKernelSource, build_options(device, problem.precision)) {
  const size_t size = problem.size, padded_bytes = most_rows * Chirp::padded_size(size) * value_bytes();
  input_ = cl::Buffer(compute_.context, CL_MEM_READ_ONLY, most_rows * size * value_bytes());
  output_ = cl::Buffer(compute_.context, CL_MEM_READ_WRITE, padded_bytes);
  spare_ = cl::Buffer(compute_.context, CL_MEM_READ_WRITE, padded_bytes);
  const double sign = problem.inverse ? -1 : 1, scale = problem.inverse ? 1 / static_cast<double>(size) : 1;
  const Scales scales{{1, sign}, {scale, sign * scale}};
  std::has_single_bit(size) ? add_power_of_two(size, scales) : add_by_chirp(scales);
}

cl::Buffer Transform::upload(std::span<const Complex> values) const {
  if (problem_.precision == Precision::Double) return compute_.upload(values);
  return compute_.upload(std::vector<Single>(values.begin(), values.end()));
}

template <class... More>
void Transform::add(const std::string& name, size_t items_per_row, const cl::Buffer& table, const Scales& scales,
                    const More&... more) {
  std::swap(output_, spare_);
  const auto kernel = [&](auto in, auto out) {
    return compute_.kernel(name.c_str(), launches_.empty() ? input_ : spare_, output_, table, in, out, more...);
  };
  const bool is_double = problem_.precision == Precision::Double;
  launches_.push_back(
      {is_double ? kernel(scales.in, scales.out) : kernel(Single(scales.in), Single(scales.out)), items_per_row});
  tables_.push_back(table);
}

void Transform::add_in_local_memory(const Scales& scales) {
  const std::vector<Complex> roots = roots_of_unity(kLocalSize);
  std::vector<Complex> table(kLocalSize);
  auto* parts = reinterpret_cast<double*>(table.data());
  for (size_t i = 0; i < kLocalSize; i++) {
    parts[i] = roots[i / 64 * (i % 64)].real();
    parts[kLocalSize + i] = roots[i / 64 * (i % 64)].imag();
  }
  const cl::LocalSpaceArg exchange = cl::Local((1056 + 1024) * value_bytes() / 2);
  add("fft1024", 64, upload(table), scales, exchange, exchange);
  launches_.back().one_group_per_row = true;
}

void Transform::add_power_of_two(size_t size, const Scales& scales) {
  if (size == kLocalSize) return add_in_local_memory(scales);
  const cl::Buffer roots = upload(roots_of_unity(size));
  const Scales same;
  size_t span = 1;
  do {
    const size_t rest = size / span, radix = rest >= 16 ? 16 : std::min<size_t>(rest, 4);
    add("pass" + std::to_string(radix), size / radix, roots,
        {span == 1 ? scales.in : same.in, radix == rest ? scales.out : same.out}, static_cast<cl_int>(size),
        static_cast<cl_int>(span));
    span *= radix;
  } while (span < size);
}

void Transform::add_by_chirp(const Scales& scales) {
  const Chirp chirp(problem_.size);
  const auto size = static_cast<cl_int>(problem_.size), padded = static_cast<cl_int>(chirp.spectrum.size());
  const cl::Buffer factors = upload(chirp.factors);
  const Complex conjugate{1, -1};
  add("multiply", padded, factors, {.in = scales.in}, size, padded);
  add_power_of_two(padded, {});
  add("multiply", padded, upload(chirp.spectrum), {}, padded, padded);
  add_power_of_two(padded, {conjugate, conjugate});
  add("multiply", size, factors, {.out = scales.out}, padded, size);
}

void Transform::write(std::span<const Complex> rows) const {
  const auto send = [&](const void* data) {
    compute_.queue.enqueueWriteBuffer(input_, CL_BLOCKING, 0, rows.size() * value_bytes(), data);
  };
  problem_.precision == Precision::Double ? send(rows.data())
                                          : send(std::vector<Single>(rows.begin(), rows.end()).data());
}

void Transform::run(size_t rows) const {
  for (const auto& [kernel, items_per_row, one_group_per_row] : launches_) {
    if (one_group_per_row)
      compute_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, {16, 4 * rows}, {16, 4});
    else
      compute_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, rows * items_per_row);
  }
  compute_.queue.finish();
}

void Transform::read(std::span<Complex> rows) const {
  std::vector<Single> narrow(problem_.precision == Precision::Single ? rows.size() : 0);
  void* target = narrow.empty() ? static_cast<void*>(rows.data()) : narrow.data();
  compute_.queue.enqueueReadBuffer(output_, CL_BLOCKING, 0, rows.size() * value_bytes(), target);
  std::ranges::copy(narrow, rows.begin());
}

}  // namespace apps
