// Pipes and device-side enqueue, which only the CPU device has.
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

class CpuOnly : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (IsSkipped()) return;
    if (info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
        0};
    keep(clCreateCommandQueueWithProperties(context, device, properties, nullptr), clReleaseCommandQueue);
  }
};

using Pipe = CpuOnly;
using Enqueue = CpuOnly;

TEST_F(Pipe, HoldsItsCapacityAndWrapsAround) {
  cl_mem pipe = keep(clCreatePipe(context, 0, sizeof(int), 50, nullptr, nullptr), clReleaseMemObject);
  for (const size_t items : {30, 64}) {
    std::vector<int> sent(items);
    launch(R"(kernel void k(write_only pipe int out, global int* sent) {
                int id = get_global_id(0);
                sent[id] = write_pipe(out, &id) == 0;
              })",
           {{items}}, pipe, sent);
    std::vector<int> received(items);
    launch(R"(kernel void k(read_only pipe int in, global int* received) {
                int id;
                if (read_pipe(in, &id) == 0) atomic_inc(received + id);
              })",
           {{100}}, pipe, received);
    EXPECT_EQ(received, sent);
    EXPECT_EQ(std::ranges::count(sent, 1), std::min<size_t>(items, 50));
  }
}

TEST_F(Pipe, AGroupsReservationKeepsItsOrder) {
  cl_mem pipe = keep(clCreatePipe(context, 0, sizeof(int), 64, nullptr, nullptr), clReleaseMemObject);
  launch(R"(kernel void k(write_only pipe int out) {
              reserve_id_t room = work_group_reserve_write_pipe(out, 20);
              int id = get_local_id(0);
              write_pipe(out, room, 19 - id, &id);
              work_group_commit_write_pipe(out, room);
            })",
         {{20}, {20}}, pipe);
  std::vector<int> first(3);
  launch("kernel void k(read_only pipe int in, global int* p) { for (int i = 0; i < 3; i++) read_pipe(in, p + i); }",
         {{1}}, pipe, first);
  EXPECT_EQ(first, (std::vector{19, 18, 17}));
}

TEST_F(Enqueue, EachChildHasItsOwnCapturesAndLocalMemory) {
  std::vector<int> sums(40);
  launch(R"(kernel void k(global int* sums) {
              int id = get_global_id(0);
              enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(8, 4), ^(local void* memory) {
                local int* tile = memory;
                tile[get_local_id(0)] = id * get_local_id(0);
                barrier(CLK_LOCAL_MEM_FENCE);
                atomic_add(sums + id, tile[3]);
              }, 16u);
            })",
         {{sums.size()}}, sums);
  for (size_t i = 0; i < sums.size(); i++) EXPECT_EQ(sums[i], 8 * 3 * i);
}

TEST_F(Enqueue, AnEventCompletesOnlyWithItsDescendants) {
  std::vector<int> digits(1);
  launch(R"(#define APPEND(digit) *digits = *digits * 10 + digit
            kernel void k(global int* digits) {
              queue_t queue = get_default_queue();
              clk_event_t gate = create_user_event(), done;
              enqueue_kernel(queue, 0, ndrange_1D(1), 1, &gate, &done, ^{
                APPEND(2);
                enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ APPEND(3); });
              });
              enqueue_kernel(queue, 0, ndrange_1D(1), 1, &done, NULL, ^{ APPEND(4); });
              enqueue_kernel(queue, 0, ndrange_1D(1), ^{
                APPEND(1);
                set_user_event_status(gate, CL_COMPLETE);
                release_event(gate);
              });
              release_event(done);
            })",
         {{1}}, digits);
  EXPECT_EQ(digits.front(), 1234);
}

TEST_F(Enqueue, ABadRequestFailsWithAReason) {
  std::vector<int> status(1);
  launch("kernel void k(global int* s) { *s = enqueue_kernel(get_default_queue(), 0, ndrange_1D(9999, 9999), ^{}); }",
         {{1}}, status);
  EXPECT_EQ(status.front(), -101);
  EXPECT_NE(last_reason().find("a group must have"), std::string::npos) << last_reason();
}

TEST_F(Enqueue, AUserEventThatIsNeverSetFailsTheLaunch) {
  cl_event event = nullptr;
  check(enqueue(compile(R"(kernel void k() {
                             clk_event_t never = create_user_event();
                             enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 1, &never, NULL, ^{});
                           })",
                        "-cl-std=CL2.0"),
                {{1}}, &event));
  EXPECT_EQ(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  clReleaseEvent(event);
}

}  // namespace
}  // namespace heddle::test
