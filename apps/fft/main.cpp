#include <filesystem>

#include "common/command_line.h"
#include "common/fail.h"
#include "common/progress.h"
#include "common/ranks.h"
#include "fft/comparison.h"
#include "fft/job.h"
#include "fft/tables.h"
#include "fft/transform.h"

namespace apps {
namespace {

constexpr const char* kHelp = R"(Usage: heddle fft IN.npy OUT.npy [OPTION...]
       heddle fft SOUND OUT.png [OPTION...]
Transforms an array along its last axis, as numpy.fft.fft does: into complex64 if it is in single or half precision,
and otherwise into complex128. Or draws the spectrogram of a sound file (WAV, FLAC, Ogg, MP3, M4A and others). Under
mpirun the ranks share the rows.

  --size N       points per transform; a power of two is fastest. For a sound the default is 1024. For an array it is
                 the length of the last axis; another size cuts each row or pads it with zeros, like NumPy's n.
  --inverse      the inverse transform, scaled by 1/N
  --device D     cpu, gpu, or a part of a name that `heddle devices` lists
  --compare      also time the first batch of rows as a plain C loop and on every installed device

Example: heddle fft song.flac song.png --size 2048
)";

constexpr size_t kBatchValues = size_t{1} << 21;

std::unique_ptr<Job> make_job(const std::string& input, const std::string& output, std::optional<size_t> size,
                              bool inverse) {
  if (extension_of(input) == ".npy") {
    if (extension_of(output) != ".npy")
      fail("cannot write ", output, ": the transform of an array goes to a .npy file");
    return make_array_job(input, size);
  }
  if (extension_of(output) != ".png")
    fail("cannot write ", output, ": ", input,
         " is not a .npy file, and the spectrogram of a sound goes to a .png file");
  if (inverse) fail("--inverse does not apply to a spectrogram");
  return make_spectrogram_job(input, size.value_or(kDefaultSize));
}

/// Batches of rows are dealt to the ranks in turn, so that no rank holds more than one.
void transform_rows(Job& job, const Ranks& ranks, const cl::Device& device, bool inverse, bool comparing,
                    const std::string& path) {
  const size_t share = (job.rows + ranks.count() - 1) / ranks.count();
  const size_t batch_rows = std::max<size_t>(std::min(share, kBatchValues / Chirp::padded_size(job.size)), 1);
  const Problem problem{job.size, job.precision, inverse};
  std::optional<OutputFile> output;
  if (ranks.is_root()) job.begin(output.emplace(path));
  const Transform transform(device, problem, batch_rows);
  std::vector<Complex> values;
  std::vector<std::byte> encoded;
  Progress progress("transforming", job.rows, ranks.is_root());
  for (size_t first = 0; first < job.rows; first += batch_rows) {
    const size_t rows = std::min(batch_rows, job.rows - first), owner = first / batch_rows % ranks.count();
    encoded.resize(rows * job.encoded_row_bytes);
    if (owner == ranks.index()) {
      values.resize(rows * job.size);
      job.read(first, values);
      if (comparing && first == 0) compare_devices(values, problem, device);
      transform.write(values);
      transform.run(rows);
      transform.read(values);
      job.encode(values, encoded.data());
      if (!output) ranks.send_to_root(encoded);
    } else if (output) {
      ranks.receive(owner, encoded);
    }
    if (output) job.append(*output, encoded);
    progress.update(first + rows);
  }
  if (output) job.finish(*output);
}

void fft(std::span<char*> arguments) {
  std::optional<size_t> size;
  std::string wanted_device;
  bool inverse = false, comparing = false;
  const auto paths = parse_command_line(arguments, kHelp,
                                        {{"size", true, [&](auto& text) { size = parse_integer(text, 1, kMaxSize); }},
                                         {"inverse", false, [&](auto&) { inverse = true; }},
                                         {"device", true, [&](auto& text) { wanted_device = text; }},
                                         {"compare", false, [&](auto&) { comparing = true; }}});
  if (paths.size() != 2) fail("give IN and OUT; see --help");
  if (std::error_code absent; std::filesystem::equivalent(paths[0], paths[1], absent))
    fail("cannot write ", paths[1], ": it is the input");
  const Ranks ranks;
  const std::unique_ptr<Job> job = make_job(paths[0], paths[1], size, inverse);
  transform_rows(*job, ranks, choose_device(wanted_device), inverse, comparing, paths[1]);
}

}  // namespace
}  // namespace apps

int main(int argc, char** argv) {
  return apps::run_program("heddle fft", [&] { apps::fft({argv, argv + argc}); });
}
