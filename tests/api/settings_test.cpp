#include "api/api_test.h"

#include "support/file.h"

namespace heddle::test {
namespace {

using Settings = ApiTest;

TEST_F(Settings, EachIsDocumented) {
  const std::string table = read_file(SOURCE_DIRECTORY "/src/support/settings.h").value_or("");
  const std::string page = read_file(SOURCE_DIRECTORY "/docs/configuration.md").value_or("");
  int count = 0;
  for (size_t at = 0; (at = table.find("\"HEDDLE_", at + 1)) != std::string::npos; ++count) {
    const std::string name = table.substr(at + 1, table.find('"', at + 1) - at - 1);
    EXPECT_TRUE(contains(page, "| `" + name + "` |")) << name;
  }
  EXPECT_GT(count, 10);
}

TEST_F(Settings, ThreadsSetsTheComputeUnits) {
  const ScopedVariable threads("HEDDLE_THREADS", "13");
  const auto body = [&] {
    EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS), 13U);
    cl_mem x = buffer(ramp(1 << 18));
    cl_kernel k = compile(kIncrement);
    for (int i = 0; i < 50; ++i) run(k, {{1 << 18}}, x);
    EXPECT_TRUE(read<cl_int>(x) == ramp(1 << 18, 50));
    leave();
  };
  EXPECT_EXIT(body(), testing::ExitedWithCode(0), "");
}

TEST_F(Settings, RanksOnOneHostShareItsCores) {
  const ScopedVariable ranks("OMPI_COMM_WORLD_LOCAL_SIZE", "4096");
  EXPECT_EXIT(std::exit(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)),
              testing::ExitedWithCode(1), "");
}

TEST_F(Settings, TasksOfSrunShareTheirOwnHostsCores) {
  const ScopedVariable tasks("SLURM_STEP_TASKS_PER_NODE", "1(x2),4096"), host("SLURM_NODEID", "2");
  EXPECT_EXIT(std::exit(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)),
              testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace heddle::test
