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
  cl_program load(const std::string& target) {
    const std::string bytes = read_file(FIXTURES "/version1-" + target + ".bin").value();
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    const size_t size = bytes.size();
    cl_program program =
        keep(clCreateProgramWithBinary(context, 1, &device, &size, &data, nullptr, nullptr), clReleaseProgram);
    return program && clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS ? program : nullptr;
  }
};

TEST_F(StoredBinary, Version1RunsWhereItsTargetMatchesOrThereIsACompiler) {
  for (const std::string target : {"x86-64", "aarch64"}) {
    cl_program program = load(target);
    if (target != OWN_TARGET && !has_compiler()) {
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
