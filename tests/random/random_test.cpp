// Seeded random kernels must give the answer that their generator works out. CTest runs this at every width.
// HEDDLE_TEST_SEEDS=FIRST:COUNT chooses the seeds, and HEDDLE_TEST_OPTIONS adds build options.
// A failing kernel is left in the working directory.
#include <cstdio>
#include <fstream>

#include "protocol/features.h"
#include "random_kernel.h"
#include "support/opencl_test.h"

namespace heddle::test {
namespace {

std::string describe(const RandomKernel& made) {
  return "global " + testing::PrintToString(made.global) + ", local " + testing::PrintToString(made.local) +
         ", offset " + testing::PrintToString(made.offset) + ", " + std::to_string(made.dimensions) +
         " dimensions, n " + std::to_string(made.n);
}

class RandomKernels : public OpenClTest {
 protected:
  bool gives_the_answer(const RandomKernel& made) {
    const char* options = std::getenv("HEDDLE_TEST_OPTIONS");
    const auto sizes = [&](const auto& all) { return std::vector<size_t>(all.begin(), all.begin() + made.dimensions); };
    cl_mem out = buffer(std::vector<uint32_t>(made.out.size())),
           totals = buffer(std::vector<uint32_t>(made.totals.size()));
    try {
      run(compile(made.source, std::string("-cl-std=CL3.0 -w ") + (options ? options : "")),
          {sizes(made.global), sizes(made.local), sizes(made.offset)}, buffer(made.in), out, totals, Local{2048},
          made.n);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << "\n" << last_reason();
      return false;
    }
    return read<uint32_t>(out) == made.out && read<uint32_t>(totals) == made.totals;
  }
};

TEST_F(RandomKernels, GiveTheExpectedResult) {
  unsigned first = 0, count = 20;
  if (const char* seeds = std::getenv("HEDDLE_TEST_SEEDS")) {
    char* rest = nullptr;
    first = std::strtoul(seeds, &rest, 10);
    count = *rest == ':' ? std::strtoul(rest + 1, nullptr, 10) : 1;
  }
  const bool on_gpu = info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
  for (unsigned seed = first; seed < first + count; ++seed) {
    const RandomKernel made =
        make_random_kernel(seed, protocol::sub_group_sizes(on_gpu ? protocol::kGpu : protocol::kCpu));
    if (gives_the_answer(made)) continue;
    const std::string file = "seed-" + std::to_string(seed) + ".cl";
    std::ofstream(file) << "// " << describe(made) << made.source;
    ADD_FAILURE() << file << " gave a wrong result with " << describe(made);
  }
}

}  // namespace
}  // namespace heddle::test
