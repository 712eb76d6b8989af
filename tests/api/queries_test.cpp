#include "api/api_test.h"

namespace heddle::test {
namespace {

using Queries = ApiTest;

TEST_F(Queries, ReportsOpenCl31) {
  EXPECT_TRUE(info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_VERSION).starts_with("OpenCL 3.1 "));
  EXPECT_EQ(info<cl_version>(clGetDeviceInfo, device, CL_DEVICE_NUMERIC_VERSION), CL_MAKE_VERSION(3, 1, 0));
  EXPECT_EQ(info<std::string>(clGetDeviceInfo, device, CL_DEVICE_PROFILE), "FULL_PROFILE");
}

// OpenCV reads it into a buffer of this size.
TEST_F(Queries, ExtensionStringIsShortEnough) {
  EXPECT_LT(info<std::string>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).size(), 4080U);
}

TEST_F(Queries, SmallBufferIsRefusedWithReason) {
  char byte = 0;
  EXPECT_EQ(clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, 1, &byte, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(last_reason(), "clGetContextInfo: CL_INVALID_VALUE: param_value_size is 1, but the value has 4 bytes");
}

TEST_F(Queries, SignExtendedDeviceTypeMeansAll) {
  cl_uint count = 0;
  EXPECT_EQ(clGetDeviceIDs(platform, ~cl_device_type{0}, 0, nullptr, &count), CL_SUCCESS);
  EXPECT_GE(count, 1U);
  EXPECT_EQ(clGetDeviceIDs(platform, 0, 0, nullptr, &count), CL_INVALID_DEVICE_TYPE);
}

TEST_F(Queries, HandleOfAnotherKindIsRefused) {
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(context)), CL_INVALID_COMMAND_QUEUE);
}

TEST_F(Queries, ObjectsOutliveTheApplicationsReference) {
  const char* source = kIncrement;
  cl_program program = build(clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  cl_kernel k = kernel(program);
  check(clReleaseProgram(program));
  EXPECT_EQ(info<cl_program>(clGetKernelInfo, k, CL_KERNEL_PROGRAM), program);
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
  EXPECT_EQ(clReleaseProgram(program), CL_INVALID_PROGRAM);
}

TEST_F(Queries, SubDeviceRunsKernels) {
  if (info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS) < 2) GTEST_SKIP() << "there is one core";
  const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
  cl_device_id part = nullptr;
  check(clCreateSubDevices(device, counts, 1, &part, nullptr));
  keep(part, clReleaseDevice);
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, part, CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
  queue = keep(clCreateCommandQueue(context, part, 0, nullptr), clReleaseCommandQueue);
  cl_mem x = buffer(ramp(1000));
  run(compile(kIncrement), {{1000}}, x);
  EXPECT_EQ(read<cl_int>(x), ramp(1000, 1));
}

TEST_F(Queries, SubDeviceHasItsParentsBuild) {
  if (info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS) < 2) GTEST_SKIP() << "there is one core";
  const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
  cl_device_id both[] = {nullptr, device};
  check(clCreateSubDevices(device, counts, 1, both, nullptr));
  keep(both[0], clReleaseDevice);
  context = keep(clCreateContext(nullptr, 2, both, nullptr, nullptr, nullptr), clReleaseContext);
  cl_build_status status = CL_BUILD_NONE;
  check(clGetProgramBuildInfo(build(kIncrement), both[0], CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr));
  EXPECT_EQ(status, CL_BUILD_SUCCESS);
}

TEST_F(Queries, LanguageVersionAgreesAsTextAndNumber) {
  const auto version = info<cl_version>(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR);
  EXPECT_EQ(
      info<std::string>(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_VERSION),
      "OpenCL C " + std::to_string(CL_VERSION_MAJOR(version)) + "." + std::to_string(CL_VERSION_MINOR(version)) + " ");
}

}  // namespace
}  // namespace heddle::test
