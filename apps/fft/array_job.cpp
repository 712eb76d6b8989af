#include <algorithm>
#include <cstring>

#include "common/fail.h"
#include "common/npy.h"
#include "fft/job.h"

namespace apps {
namespace {

class ArrayJob : public Job {
 public:
  ArrayJob(const std::string& input, std::optional<size_t> wanted_size) : reader_(input) {
    rows = reader_.rows();
    size = wanted_size.value_or(reader_.shape().back());
    precision = reader_.is_single_precision() ? Precision::Single : Precision::Double;
    encoded_row_bytes = size * (precision == Precision::Single ? sizeof(std::complex<float>) : sizeof(Complex));
    if (size > kMaxSize)
      fail("the last axis of ", input, " has ", size, " values, and the limit is ", kMaxSize,
           "; --size N cuts each row");
  }

  void read(size_t first, std::span<Complex> values) override {
    reader_.read(first, values.size() / size, size, values.data());
  }

  void encode(std::span<const Complex> values, std::byte* encoded) const override {
    if (precision == Precision::Double)
      std::memcpy(encoded, values.data(), values.size_bytes());
    else
      std::ranges::copy(values, reinterpret_cast<std::complex<float>*>(encoded));
  }

  void begin(OutputFile& file) override {
    std::vector<size_t> shape = reader_.shape();
    if (shape.back() > size)
      std::fprintf(stderr, "heddle fft: note: using the first %zu of each row's %zu values\n", size, shape.back());
    shape.back() = size;
    write_npy_header(file, precision == Precision::Single ? "c8" : "c16", shape);
  }

  void append(OutputFile& file, std::span<const std::byte> encoded) override {
    file.write(encoded.data(), encoded.size());
  }

  void finish(OutputFile& file) override { file.commit(); }

 private:
  NpyReader reader_;
};

}  // namespace

std::unique_ptr<Job> make_array_job(const std::string& input, std::optional<size_t> size) {
  return std::make_unique<ArrayJob>(input, size);
}

}  // namespace apps
