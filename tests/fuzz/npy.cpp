// NumPy files: whatever opens can be read to its last row.
#include "common/npy.h"

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

void try_input(std::string_view input) {
  static const int file = memfd_create("input", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, input.data(), input.size(), 0) == ssize_t(input.size()));
  try {
    const apps::NpyReader reader("/proc/self/fd/" + std::to_string(file));
    if (reader.rows() == 0) return;
    const size_t length = reader.shape().back();
    expect(reader.rows() * length <= input.size());
    std::vector<std::complex<double>> values(reader.rows() * length);
    reader.read(0, reader.rows(), length, values.data());
  } catch (const std::runtime_error& error) {
    expect(std::string_view(error.what()).starts_with("cannot read "));
  }
}
