#include "api/api_test.h"

#include <fstream>
#include <random>

#include "protocol/binary.h"
#include "support/file.h"
#include "support/format.h"
#include "support/hash.h"

namespace heddle::test {
namespace {

class Programs : public ApiTest {
 protected:
  static std::string binary_of(cl_program program) {
    std::string bytes(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
    char* target = bytes.data();
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof target, static_cast<void*>(&target), nullptr));
    return bytes;
  }
  cl_program from_binary(const std::string& bytes, cl_int* status = nullptr) {
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    const size_t size = bytes.size();
    return keep(clCreateProgramWithBinary(context, 1, &device, &size, &data, nullptr, status), clReleaseProgram);
  }
  void expect_version_1_runs() {
    struct {
      cl_char tag = 'n';
      cl_int scale = 10;
    } settings;
    cl_kernel k =
        kernel(build(from_binary(read_file(SOURCE_DIRECTORY "/tests/api/fixtures/version1.bin").value_or(""))));
    cl_mem out = buffer(Ints(4));
    cl_mem picture = image_2d({CL_R, CL_SIGNED_INT32}, 2, 1, Ints{1000, 2000}.data());
    cl_sampler edge = sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    const auto launch = [&] { run(k, {{4}, {4}}, out, Local{16}, settings, picture, edge); };
    EXPECT_EQ(captured_output(launch), "n100\n");
    EXPECT_EQ(captured_output(launch), "n101\n");
    EXPECT_EQ(read<cl_int>(out), (Ints{2070, 2051, 2032, 1023}));
  }
  void expect_increments(cl_program program) {
    cl_mem x = buffer(ramp(100));
    run(kernel(program), {{100}}, x);
    EXPECT_EQ(read<cl_int>(x), ramp(100, 1));
  }
};

TEST_F(Programs, FailedBuildHasALogAndAReason) {
  cl_program program = program_from("kernel void k() {\n  missing = 1;\n}");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_TRUE(contains(build_log(program), ":2:3: error")) << build_log(program);
  EXPECT_TRUE(contains(last_reason(), "missing")) << last_reason();
  cl_int status = CL_SUCCESS;
  clCreateKernel(program, "k", &status);
  EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(Programs, CannotBeRebuiltUnderAKernel) {
  cl_program program = build(kIncrement);
  cl_kernel k = clCreateKernel(program, "k", nullptr);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_INVALID_OPERATION);
  check(clReleaseKernel(k));
  expect_increments(build(program));
}

TEST_F(Programs, ArgumentInfoNeedsItsOption) {
  char name[8] = {};
  EXPECT_EQ(clGetKernelArgInfo(compile(kIncrement), 0, CL_KERNEL_ARG_NAME, sizeof name, name, nullptr),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  check(clGetKernelArgInfo(compile(kIncrement, "-cl-kernel-arg-info"), 0, CL_KERNEL_ARG_NAME, sizeof name, name,
                           nullptr));
  EXPECT_STREQ(name, "x");
}

TEST_F(Programs, BinariesRoundTrip) {
  expect_increments(build(from_binary(binary_of(build(kIncrement)))));
  cl_program object = program_from(kIncrement);
  check(clCompileProgram(object, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
  object = from_binary(binary_of(object));
  expect_increments(
      keep(clLinkProgram(context, 0, nullptr, nullptr, 1, &object, nullptr, nullptr, nullptr), clReleaseProgram));
}

TEST_F(Programs, AnExecutableHasNoFunctionsThatItsKernelsDoNotCall) {
  std::string source = kIncrement;
  for (int i = 0; i < 200; ++i) source += format("\nint unused{0}(int x) {{ return x * x + {0}; }}", i);
  cl_program object = program_from(source);
  check(clCompileProgram(object, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
  cl_program linked =
      keep(clLinkProgram(context, 0, nullptr, nullptr, 1, &object, nullptr, nullptr, nullptr), clReleaseProgram);
  EXPECT_NE(binary_of(object).find("unused199"), std::string::npos);
  for (cl_program executable : {linked, build(source)}) {
    EXPECT_EQ(binary_of(executable).find("unused199"), std::string::npos);
    expect_increments(executable);
  }
}

TEST_F(Programs, Version1BinaryStillRuns) {
  if (sizeof(void*) < 8) GTEST_SKIP() << "that format has 64-bit addresses";
  expect_version_1_runs();
}

TEST_F(Programs, Version1MachineCodeStillRunsWithoutACompiler) {
#ifndef __x86_64__
  GTEST_SKIP() << "the fixture's machine code is for x86-64";
#endif
  const ScopedVariable compiler("HEDDLE_COMPILER", scratch() + "/absent");
  EXPECT_EXIT((expect_version_1_runs(), leave()), testing::ExitedWithCode(0), "");
}

TEST_F(Programs, DamagedBinaryIsRefusedWithAReason) {
  std::string bytes = binary_of(build(kIncrement));
  bytes[bytes.size() / 2] ^= 1;
  cl_int status = CL_SUCCESS;
  from_binary(bytes, &status);
  EXPECT_EQ(status, CL_INVALID_BINARY);
  EXPECT_TRUE(contains(last_reason(), "checksum")) << last_reason();
}

// The checksum is made right each time, so that the damage reaches the decoder.
TEST_F(Programs, MutatedMetadataIsRefusedOrConsistent) {
  std::string problem;
  protocol::ProgramBinary binary = *protocol::read_binary(
      binary_of(build("kernel void k(global int* a, local int* b, image2d_t c, sampler_t d, int e) {}")), problem);
  binary.module.ir = "ir";
  const std::string intact = protocol::write_binary(binary);
  constexpr size_t kHeader = 28;
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes =
        intact.substr(0, round % 8 ? intact.size() : kHeader + 1 + random() % (intact.size() - kHeader));
    for (int i = 0; i <= round % 3; ++i)
      bytes[kHeader + random() % (bytes.size() - kHeader)] = static_cast<char>(random());
    const Hash hash = hash_bytes(std::string_view(bytes).substr(kHeader));
    bytes.replace(kHeader - sizeof hash, sizeof hash, reinterpret_cast<const char*>(&hash), sizeof hash);
    const std::optional<protocol::ProgramBinary> read = protocol::read_binary(bytes, problem);
    refused += !read;
    for (const protocol::KernelInfo& each : read.value_or(binary).module.kernels)
      for (const protocol::ArgumentInfo& argument : each.arguments)
        ASSERT_LE(uint64_t{argument.offset} + argument.size, each.argument_bytes);
  }
  EXPECT_GT(refused, 1000);
}

TEST_F(Programs, VariablesAreSharedByKernelsAndVariants) {
  cl_program program = build(
      "global int count = 10; kernel void add() { atomic_inc(&count); } kernel void k(global int* x) { *x = count; }",
      "-cl-std=CL3.0");
  run(kernel(program, "add"), {{3}});
  run(kernel(program, "add"), {{64, 2}});
  cl_mem x = buffer(Ints{0});
  run(kernel(program), {{1}}, x);
  EXPECT_EQ(read<cl_int>(x), Ints{141});
}

TEST_F(Programs, CompilerThatDiesIsABuildError) {
  const std::string script = scratch() + "/compiler";
  std::ofstream(script) << "#!/bin/sh\nkill -SEGV $$\n";
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  const ScopedVariable compiler("HEDDLE_COMPILER", script);
  const auto body = [&] {
    cl_program program = program_from(kIncrement);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    std::fputs(build_log(program).c_str(), stderr);
    leave();
  };
  EXPECT_EXIT(body(), testing::ExitedWithCode(0), "compiler died of signal 11");
}

TEST_F(Programs, WithoutACompilerSourceIsRefused) {
  const ScopedVariable compiler("HEDDLE_COMPILER", scratch() + "/absent");
  const auto body = [&] {
    EXPECT_EQ(info<std::string>(clGetDeviceInfo, device, CL_DEVICE_PROFILE), "EMBEDDED_PROFILE");
    EXPECT_FALSE(info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_COMPILER_AVAILABLE));
    EXPECT_EQ(clBuildProgram(program_from(kIncrement), 0, nullptr, nullptr, nullptr, nullptr),
              CL_COMPILER_NOT_AVAILABLE);
    std::fputs(last_reason().c_str(), stderr);
    leave();
  };
  EXPECT_EXIT(body(), testing::ExitedWithCode(0), "heddle-compiler is not installed");
}

TEST_F(Programs, RunsWithTheCacheOff) {
  const ScopedVariable folder("HEDDLE_CACHE_DIR", scratch());
  const ScopedVariable cache("HEDDLE_CACHE", "0");
  // Each is loaded from a descriptor with the same number, while the earlier ones are still there.
  for (const int value : {1, 2, 3}) {
    cl_mem x = buffer(Ints{0});
    run(compile("kernel void k(global int* x) { *x = " + std::to_string(value) + "; }"), {{1}}, x);
    EXPECT_EQ(read<cl_int>(x), Ints{value});
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch()));
}

}  // namespace
}  // namespace heddle::test
