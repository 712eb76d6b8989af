// What a driver's failures become. The process must carry on after each.
#include "stand_in.h"
#include "support/opencl_test.h"

namespace heddle::test {
namespace {

using Ints = std::vector<cl_int>;
constexpr const char* kTriple = "kernel void k(global int* v) { v[get_global_id(0)] *= 3; }";

class VulkanFailure : public OpenClTest {
 protected:
  void SetUp() override {
    OpenClTest::SetUp();
    const auto note = [](const char* reason, const void*, size_t, void* all) {
      *static_cast<std::string*>(all) += reason;
    };
    context = keep(clCreateContext(nullptr, 1, &device, note, &reasons, nullptr), clReleaseContext);
    queue = keep(clCreateCommandQueue(context, device, 0, nullptr), clReleaseCommandQueue);
  }

  void TearDown() override {
    set_fault(Fault::None);
    OpenClTest::TearDown();
  }

  /// The first error of the launch, whichever call gives it.
  cl_int try_launch(cl_kernel kernel, cl_mem memory) {
    set_arguments(kernel, memory);
    const cl_int status = enqueue(kernel, {{2}});
    return status == CL_SUCCESS ? clFinish(queue) : status;
  }

  void expect_reason(const char* part) {
    EXPECT_NE(reasons.find(part), std::string::npos) << reasons;
    reasons.clear();
  }

  void expect_working() {
    cl_mem memory = buffer(Ints{1, 2});
    run(compile(kTriple), {{2}}, memory);
    EXPECT_EQ(read<cl_int>(memory), (Ints{3, 6}));
  }

  std::string reasons;
};

TEST_F(VulkanFailure, AFullGpuFailsTheCommandAndKeepsTheBytes) {
  cl_kernel triple = compile(kTriple);
  cl_mem large = buffer(Ints(16 << 20, 5));
  set_fault(Fault::NoMemory);
  EXPECT_EQ(try_launch(triple, large), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  expect_reason("out of memory");
  set_fault(Fault::None);
  EXPECT_EQ(try_launch(triple, large), CL_SUCCESS);
  const Ints values = read<cl_int>(large);
  EXPECT_EQ(Ints(values.begin(), values.begin() + 3), (Ints{15, 15, 5}));
}

TEST_F(VulkanFailure, BuffersOfAPowerOfTwoDoNotFillTheGpuEarly) {
  constexpr size_t kBytes = 64 << 20;
  const cl_ulong most = info<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) / 4 * 3;
  cl_kernel triple = compile(kTriple);
  for (cl_ulong used = 0; used < most; used += kBytes) {
    cl_mem memory = keep(clCreateBuffer(context, 0, kBytes, nullptr, nullptr), clReleaseMemObject);
    ASSERT_EQ(try_launch(triple, memory), CL_SUCCESS) << used << " bytes: " << reasons;
  }
}

TEST_F(VulkanFailure, AShaderThatTheDriverRefusesIsNamed) {
  cl_kernel refused = kernel(build("kernel void refused(global int* v) { *v = 1; }"), "refused");
  set_fault(Fault::NoPipeline);
  EXPECT_EQ(try_launch(refused, buffer(Ints(2))), CL_OUT_OF_RESOURCES);
  expect_reason("compile kernel 'refused'");
  set_fault(Fault::None);
  expect_working();
}

/// This must come last, since the device stays lost.
TEST_F(VulkanFailure, ALostDeviceFailsItsCommandsAndTheCpuCarriesOn) {
  cl_kernel triple = compile(kTriple);
  cl_mem memory = buffer(Ints(2));
  check(try_launch(triple, memory));
  set_fault(Fault::LostDevice);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(try_launch(triple, memory), CL_OUT_OF_RESOURCES);
    expect_reason("the device is lost");
  }
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  check(open_context(nullptr));
  expect_working();
}

}  // namespace
}  // namespace heddle::test
