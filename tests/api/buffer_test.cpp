#include "api/api_test.h"

namespace heddle::test {
namespace {

using Buffers = ApiTest;

TEST_F(Buffers, LargeTransfersAreWhole) {
  const size_t count = (3 << 20) + 17;
  cl_mem from = buffer(ramp(count));
  cl_mem to = buffer_of(nullptr, count * 4);
  const cl_int pattern[2] = {-1, -2};
  check(clEnqueueCopyBuffer(queue, from, to, 0, 0, count * 4, 0, nullptr, nullptr));
  check(clEnqueueFillBuffer(queue, to, pattern, 8, 8, 4'000'008, 0, nullptr, nullptr));
  Ints expected = ramp(count);
  for (size_t i = 2; i < 1'000'004; ++i) expected[i] = pattern[i % 2];
  EXPECT_TRUE(read<cl_int>(to) == expected);
}

TEST_F(Buffers, RectangleTouchesOnlyItsRows) {
  cl_mem memory = buffer(Ints(12));
  const size_t origin[] = {4, 1, 0}, zero[] = {0, 0, 0}, region[] = {8, 2, 1};
  check(clEnqueueWriteBufferRect(queue, memory, CL_TRUE, origin, zero, region, 16, 0, 0, 0, ramp(4, 1).data(), 0,
                                 nullptr, nullptr));
  EXPECT_EQ(read<cl_int>(memory), (Ints{0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0}));
}

TEST_F(Buffers, SubBuffersOfOneParentCanOverlap) {
  cl_mem parent = buffer(ramp(256));
  cl_mem low = sub_buffer(parent, {0, 512});
  cl_mem high = sub_buffer(parent, {256, 512});
  EXPECT_EQ(clEnqueueCopyBuffer(queue, low, high, 0, 0, 260, 0, nullptr, nullptr), CL_MEM_COPY_OVERLAP);
  check(clEnqueueCopyBuffer(queue, low, high, 0, 0, 256, 0, nullptr, nullptr));
  EXPECT_EQ(read<cl_int>(parent)[64 + 5], 5);
}

TEST_F(Buffers, SubBufferCannotWidenAccessOrBeMisaligned) {
  cl_mem parent = buffer(ramp(256), CL_MEM_READ_ONLY);
  cl_int status = CL_SUCCESS;
  sub_buffer(parent, {0, 4}, &status, CL_MEM_READ_WRITE);
  EXPECT_EQ(status, CL_INVALID_VALUE);
  sub_buffer(parent, {4, 4}, &status);
  EXPECT_EQ(status, CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

TEST_F(Buffers, MappingHostMemoryGivesItBack) {
  Ints host = ramp(64);
  cl_mem memory = buffer_of(host.data(), 256, CL_MEM_USE_HOST_PTR);
  void* mapped = clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_READ, 8, 16, 0, nullptr, nullptr, nullptr);
  EXPECT_EQ(mapped, &host[2]);
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_MAP_COUNT), 1U);
  check(clEnqueueUnmapMemObject(queue, memory, mapped, 0, nullptr, nullptr));
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, memory, mapped, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_F(Buffers, HostAccessFlagsAreEnforced) {
  cl_int value = 0;
  cl_mem memory = buffer(Ints{1}, CL_MEM_HOST_WRITE_ONLY);
  EXPECT_EQ(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_SUCCESS);
}

TEST_F(Buffers, DestructorCallbacksRunInReverseAfterTheLastCommand) {
  static Ints order;
  order.clear();
  cl_mem memory = clCreateBuffer(context, 0, 4, nullptr, nullptr);
  check(clSetMemObjectDestructorCallback(memory, [](cl_mem, void*) { order.push_back(1); }, nullptr));
  check(clSetMemObjectDestructorCallback(memory, [](cl_mem, void*) { order.push_back(2); }, nullptr));
  cl_event gate = user_event();
  check(clEnqueueFillBuffer(queue, memory, "", 1, 0, 4, 1, &gate, nullptr));
  check(clReleaseMemObject(memory));
  EXPECT_TRUE(order.empty());
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue));
  EXPECT_EQ(order, (Ints{2, 1}));
}

}  // namespace
}  // namespace heddle::test
