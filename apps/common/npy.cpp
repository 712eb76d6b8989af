#include "common/npy.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_half.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "common/fail.h"

namespace apps {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kHostOrder = std::endian::native == std::endian::little ? '<' : '>';

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header is a Python dictionary. Returns its text from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  if (at == std::string_view::npos) fail("its header has no '", key, "'");
  return skip(header.substr(at + key.size()), "'\": ");
}

std::vector<size_t> parse_shape(std::string_view text) {
  std::vector<size_t> shape;
  if (!text.starts_with('(')) fail("its shape is damaged");
  for (text = skip(text, "( "); !text.starts_with(')');) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc() || shape.size() > 64) fail("its shape is damaged");
    text = skip(text.substr(end - text.data()), "L, ");  // Python 2 wrote 10L.
  }
  return shape;
}

}  // namespace

void NpyReader::Unmap::operator()(char* start) const { munmap(start, bytes); }

NpyReader::NpyReader(const std::string& path) {
  try {
    map(path);
    parse_header();
  } catch (const std::runtime_error& error) {
    fail("cannot read ", path, ": ", error.what());
  }
}

void NpyReader::map(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) fail("it is not a regular file");
  if (status.st_size == 0) fail("the file is empty");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(std::strerror(errno));
  void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (start == MAP_FAILED) fail(std::strerror(errno));
  file_ = {static_cast<char*>(start), {static_cast<size_t>(status.st_size)}};
}

void NpyReader::parse_header() {
  const std::string_view file(file_.get(), file_.get_deleter().bytes);
  if (!file.starts_with(kMagic)) fail("it is not a NumPy .npy file");
  if (file.size() < 12) fail("the file is truncated");
  if (file[6] < 1 || file[6] > 3) fail("version ", int{file[6]}, " of the .npy format is not supported");
  const size_t start = file[6] == 1 ? 10 : 12;
  size_t length = 0;
  for (size_t i = start; i-- > 8;) length = length << 8 | static_cast<unsigned char>(file[i]);
  if (length > file.size() - start) fail("the file is truncated");
  const std::string_view header = file.substr(start, length);
  data_ = header.data() + length;

  parse_type(value_of(header, "descr"));
  fortran_order_ = value_of(header, "fortran_order").starts_with("True");
  shape_ = parse_shape(value_of(header, "shape"));
  if (shape_.empty()) fail("it holds a scalar, which has no axis");
  if (shape_.back() == 0) fail("its last axis is empty");

  size_t bytes = value_bytes();
  for (const size_t extent : shape_)
    if (__builtin_mul_overflow(bytes, extent, &bytes)) fail("its shape is too large");
  if (bytes > file.size() - start - length)
    fail("the file is truncated: its shape needs ", bytes, " bytes of data, and it has ", file.size() - start - length);
  for (size_t axis = 0; axis + 1 < shape_.size(); axis++) rows_ *= shape_[axis];
}

void NpyReader::parse_type(std::string_view type) {
  constexpr std::string_view kKnown[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                         "u4", "u8", "f2", "f4", "f8", "c8", "c16"};
  if (type.starts_with('[')) fail("structured arrays are not supported");
  type = type.substr(0, std::min<size_t>(type.find_first_of("'\""), 16));
  const std::string_view kind = skip(type, "<>=|");
  if (std::ranges::find(kKnown, kind) == std::end(kKnown))
    fail("its dtype '", type, "' is not a bool, an integer, or a real or complex number of up to double precision");
  kind_ = kind[0];
  number_bytes_ = kind == "c16" ? 8 : kind == "c8" ? 4 : kind[1] - '0';
  swapped_ = (type[0] == '<' || type[0] == '>') && type[0] != kHostOrder;
}

size_t NpyReader::start_of_row(size_t row) const {
  if (!fortran_order_) return row * shape_.back();
  size_t start = 0;
  for (size_t axis = shape_.size() - 1; axis-- > 0; row /= shape_[axis])
    start = start * shape_[axis] + row % shape_[axis];
  return start;
}

double NpyReader::number_at(const char* at) const {
  const auto load = [&]<class T>(T value) {
    char bytes[sizeof value];
    std::memcpy(bytes, at, sizeof value);
    if (swapped_) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  };
  const auto integer = [&]<class T>(T zero) {
    return kind_ == 'i' ? static_cast<double>(load(zero)) : static_cast<double>(load(std::make_unsigned_t<T>()));
  };
  const bool is_real = kind_ == 'f' || kind_ == 'c';
  switch (number_bytes_) {
  case 1: return integer(int8_t());
  case 2: return is_real ? cl_half_to_float(load(cl_half())) : integer(int16_t());
  case 4: return is_real ? load(0.0F) : integer(int32_t());
  default: return is_real ? load(0.0) : integer(int64_t());
  }
}

void NpyReader::read(size_t first, size_t count, size_t length, std::complex<double>* values) const {
  const size_t step = value_bytes() * (fortran_order_ ? rows_ : 1), present = std::min(length, shape_.back());
  for (size_t row = first; row < first + count; row++, values += length) {
    const char* at = data_ + start_of_row(row) * value_bytes();
    for (size_t i = 0; i < present; i++, at += step)
      values[i] = {number_at(at), kind_ == 'c' ? number_at(at + number_bytes_) : 0};
    std::fill(values + present, values + length, 0);
  }
  madvise(file_.get(), file_.get_deleter().bytes, MADV_DONTNEED);  // The process need not keep what it has read.
}

void write_npy_header(OutputFile& file, const std::string& type, const std::vector<size_t>& shape) {
  std::string text = std::string("{'descr': '") + kHostOrder + type + "', 'fortran_order': False, 'shape': (";
  for (const size_t extent : shape) text += std::to_string(extent) + ", ";
  text += ")}";
  text.resize((text.size() + 10) / 64 * 64 + 53, ' ');  // The data starts at a multiple of 64.
  text += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  file.write(kMagic.data(), kMagic.size());
  file.write(version_and_length, sizeof version_and_length);
  file.write(text.data(), text.size());
}

}  // namespace apps
