#include "api/api_test.h"

namespace heddle::test {
namespace {

using CommandBuffers = ApiTest;

TEST_F(CommandBuffers, ReplaysWhatWasRecorded) {
  using Launch = cl_int(cl_command_buffer_khr, cl_command_queue, const cl_properties*, cl_kernel, cl_uint,
                        const size_t*, const size_t*, const size_t*, cl_uint, const cl_sync_point_khr*,
                        cl_sync_point_khr*, cl_mutable_command_khr*);
  const auto record = extension<Launch>("clCommandNDRangeKernelKHR");
  const auto replay = extension<decltype(clEnqueueCommandBufferKHR)>("clEnqueueCommandBufferKHR");
  cl_command_buffer_khr commands =
      keep(extension<decltype(clCreateCommandBufferKHR)>("clCreateCommandBufferKHR")(1, &queue, nullptr, nullptr),
           extension<decltype(clReleaseCommandBufferKHR)>("clReleaseCommandBufferKHR"));
  cl_kernel k = compile("kernel void k(global int* x, int v) { *x = *x * 10 + v; }");
  cl_mem x = buffer(Ints{0});
  const size_t one = 1;
  cl_sync_point_khr point = 77;
  set_arguments(k, x, 1);
  EXPECT_EQ(record(commands, nullptr, nullptr, k, 1, nullptr, &one, nullptr, 1, &point, nullptr, nullptr),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  check(record(commands, nullptr, nullptr, k, 1, nullptr, &one, nullptr, 0, nullptr, &point, nullptr));
  set_arguments(k, x, 2);
  check(record(commands, nullptr, nullptr, k, 1, nullptr, &one, nullptr, 1, &point, nullptr, nullptr));
  EXPECT_EQ(replay(0, nullptr, commands, 0, nullptr, nullptr), CL_INVALID_OPERATION);
  check(extension<decltype(clFinalizeCommandBufferKHR)>("clFinalizeCommandBufferKHR")(commands));
  for (int i = 0; i < 2; ++i) check(replay(0, nullptr, commands, 0, nullptr, nullptr));
  EXPECT_EQ(read<cl_int>(x), Ints{1212});
}

}  // namespace
}  // namespace heddle::test
