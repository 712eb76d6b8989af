#include <cstdlib>

#include "support/file.h"
#include "support/opencl_test.h"

namespace heddle::test {
namespace {

class StoredBinary : public OpenClTest {
 protected:
  static bool has_compiler() {
    const char* chosen = std::getenv("HEDDLE_COMPILER");
    return !chosen || std::string(chosen) != "/dev/null";
  }

  /// Null if it is refused.
  cl_program load(const std::string& name) {
    const std::string bytes = read_file(FIXTURES "/" + name + ".bin").value();
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    const size_t size = bytes.size();
    cl_program program =
        keep(clCreateProgramWithBinary(context, 1, &device, &size, &data, nullptr, nullptr), clReleaseProgram);
    return program && clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS ? program : nullptr;
  }
};

struct Fixture {
  const char* name;
  std::string_view processor;
  cl_uint address_bits;
};

constexpr Fixture kFixtures[] = {{"version1-x86-64", "x86_64", 64},
                                 {"version1-aarch64", "aarch64", 64},
                                 {"version2-x86-64", "x86_64", 64},
                                 {"version2-armv7", "armv7l", 32},
                                 {"version2-rv64gc", "riscv64", 64}};

TEST_F(StoredBinary, RunsWhereItsTargetMatchesOrThereIsACompiler) {
  for (const auto& [name, processor, address_bits] : kFixtures) {
    SCOPED_TRACE(name);
    cl_program program = load(name);
    if (address_bits != info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS)) {
      EXPECT_FALSE(program);
      EXPECT_NE(last_reason().find(std::to_string(address_bits) + "-bit addresses"), std::string::npos)
          << last_reason();
      continue;
    }
    if (processor != PROCESSOR && !has_compiler()) {
      EXPECT_FALSE(program);
      EXPECT_NE(last_reason().find("no machine code"), std::string::npos) << last_reason();
      continue;
    }
    ASSERT_TRUE(program) << last_reason();
    cl_mem out = buffer(std::vector<cl_int>(6));
    run(kernel(program), {{6}, {3}}, buffer(std::vector{1, 2, 3, 4, 5, 6}), out, Local{12}, 10);
    EXPECT_EQ(read<cl_int>(out), (std::vector{131, 124, 118, 161, 154, 148}));
  }
}

TEST_F(StoredBinary, WithoutACompilerTheProfileIsEmbeddedAndSourceIsRefused) {
  EXPECT_EQ(info<std::string>(clGetDeviceInfo, device, CL_DEVICE_PROFILE),
            has_compiler() ? "FULL_PROFILE" : "EMBEDDED_PROFILE");
  EXPECT_EQ(clBuildProgram(program_from("kernel void k() {}"), 0, nullptr, "", nullptr, nullptr),
            has_compiler() ? CL_SUCCESS : CL_COMPILER_NOT_AVAILABLE);
}

}  // namespace
}  // namespace heddle::test
