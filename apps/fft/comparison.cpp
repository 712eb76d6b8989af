#include "fft/comparison.h"

#include <bit>
#include <optional>

#include "common/compare.h"
#include "fft/reference.h"
#include "fft/tables.h"
#include "fft/transform.h"

namespace apps {
namespace {

/// The transform as plain loops, in the precision of `Real`.
template <class Real>
class HostTransform {
 public:
  using Values = std::vector<std::complex<Real>>;

  explicit HostTransform(const Problem& problem)
      : problem_(problem), roots_(narrowed(roots_of_unity(Chirp::padded_size(problem.size)))) {
    if (std::has_single_bit(problem.size)) return;
    const Chirp chirp(problem.size);
    factors_ = narrowed(chirp.factors);
    spectrum_ = narrowed(chirp.spectrum);
  }

  static Values narrowed(const std::vector<Complex>& values) { return {values.begin(), values.end()}; }

  void run(const std::complex<Real>* from, std::complex<Real>* to) const {
    if (factors_.empty()) return radix_2(from, to, problem_.inverse);
    const auto turned = [&](std::complex<Real> value) { return problem_.inverse ? std::conj(value) : value; };
    const size_t size = factors_.size(), padded = spectrum_.size();
    Values row(padded), transformed(padded);
    for (size_t k = 0; k < size; k++) row[k] = turned(from[k]) * factors_[k];
    radix_2(row.data(), transformed.data(), 0);
    for (size_t k = 0; k < padded; k++) transformed[k] *= spectrum_[k];
    radix_2(transformed.data(), row.data(), 1);
    const Real scale = static_cast<Real>(padded) / static_cast<Real>(problem_.inverse ? size : 1);
    for (size_t k = 0; k < size; k++) to[k] = turned(row[k] * factors_[k]) * scale;
  }

 private:
  void radix_2(const std::complex<Real>* from, std::complex<Real>* to, int inverse) const {
    const auto call = [&](auto loop) {
      loop(reinterpret_cast<const Real*>(from), reinterpret_cast<Real*>(to),
           reinterpret_cast<const Real*>(roots_.data()), static_cast<long>(roots_.size()), inverse);
    };
    if constexpr (std::is_same_v<Real, float>)
      call(float_fft_in_c);
    else
      call(double_fft_in_c);
  }

  Problem problem_;
  Values roots_, factors_, spectrum_;
};

template <class Real>
bool agrees(const std::vector<Complex>& actual, const std::vector<std::complex<Real>>& expected) {
  constexpr double kRmsError = 10 * std::numeric_limits<Real>::epsilon();
  double error = 0, power = 0;
  for (size_t i = 0; i < expected.size(); i++) {
    if (!std::isfinite(std::abs(expected[i]))) continue;
    error += std::norm(actual[i] - Complex(expected[i]));
    power += std::norm(Complex(expected[i]));
  }
  return error <= kRmsError * kRmsError * power;
}

template <class Real>
void compare_in(const std::vector<Complex>& input, const Problem& problem, const cl::Device& subject) {
  const size_t rows = input.size() / problem.size;
  const HostTransform<Real> host(problem);
  const auto values = host.narrowed(input);
  auto expected = values;
  std::printf("Transforming %zu rows of %zu points\n", rows, problem.size);
  const auto c_loop = [&] {
    for (size_t start = 0; start < input.size(); start += problem.size) host.run(&values[start], &expected[start]);
  };
  const auto prepare = [&](const cl::Device& device) -> Contender {
    const Transform transform(device, problem, rows);
    transform.write(input);
    return {[=] { transform.run(rows); },
            [&, transform] {
              std::vector<Complex> actual(input.size());
              transform.read(actual);
              return agrees(actual, expected);
            }};
  };
  compare(c_loop, prepare, subject);
}

}  // namespace

void compare_devices(const std::vector<Complex>& input, const Problem& problem, const cl::Device& subject) {
  (problem.precision == Precision::Double ? compare_in<double> : compare_in<float>)(input, problem, subject);
}

}  // namespace apps
