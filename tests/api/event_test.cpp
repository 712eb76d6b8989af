#include "api/api_test.h"

namespace heddle::test {
namespace {

using Events = ApiTest;

TEST_F(Events, CommandsRunThoughNobodyWaitsOrFlushes) {
  cl_kernel k = compile("kernel void k(global int* x) { atomic_inc(x); }");
  std::atomic<int> calls{0};
  check(clSetKernelArgSVMPointer(k, 0, &calls));
  for (int i = 0; i < 50; ++i) run(k, {{1}});  // Now it is known to be tiny.
  // The pauses let the workers spin, doze and sleep in turn.
  for (const int microseconds : {0, 0, 50, 300, 900, 1500, 20'000}) {
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
    const int before = calls;
    check(enqueue(k, {{1}}));
    ASSERT_TRUE(eventually([&] { return calls == before + 1; }));
  }
}

TEST_F(Events, CallbacksComeInOrderOfStatus) {
  static std::atomic<int> seen;
  seen = 0;
  cl_event gate = user_event(), event = nullptr;
  check(clEnqueueFillBuffer(queue, buffer(Ints{1}), "", 1, 0, 4, 1, &gate, &event));
  keep(event, clReleaseEvent);
  for (const cl_int trigger : {CL_COMPLETE, CL_SUBMITTED, CL_RUNNING})
    check(clSetEventCallback(
        event, trigger, [](cl_event, cl_int status, void*) { seen = seen * 10 + status + 1; }, nullptr));
  EXPECT_EQ(seen, 0);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_TRUE(eventually([] { return seen == 321; })) << seen;
}

TEST_F(Events, EndlessRelayOfCallbacksNeitherOverflowsNorHoldsTheCaller) {
  struct Relay {
    cl_command_queue queue;
    std::atomic<int> hops{0};
    std::atomic<bool> stop{false};
    std::atomic<bool> stopped{false};

    static void hop(cl_event /*event*/, cl_int /*status*/, void* data) {
      auto& relay = *static_cast<Relay*>(data);
      if (relay.stop) return relay.stopped.store(true);
      ++relay.hops;
      cl_event marker = nullptr;
      check(clEnqueueMarkerWithWaitList(relay.queue, 0, nullptr, &marker));
      check(clSetEventCallback(marker, CL_COMPLETE, hop, data));
      check(clReleaseEvent(marker));
    }
  } relay{queue};
  Relay::hop(nullptr, CL_COMPLETE, &relay);
  EXPECT_TRUE(eventually([&] { return relay.hops > 100'000; }));
  relay.stop = true;
  EXPECT_TRUE(eventually([&] { return relay.stopped.load(); }));
}

TEST_F(Events, OutOfOrderCommandsPassEachOtherButNotABarrier) {
  use_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = user_event(), held = nullptr, free = nullptr, late = nullptr;
  check(clEnqueueFillBuffer(queue, buffer(Ints{1}), "", 1, 0, 4, 1, &gate, &held));
  check(clEnqueueFillBuffer(queue, buffer(Ints{1}), "", 1, 0, 4, 0, nullptr, &free));
  check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  check(clEnqueueFillBuffer(queue, buffer(Ints{1}), "", 1, 0, 4, 0, nullptr, &late));
  for (cl_event event : {held, free, late}) keep(event, clReleaseEvent);
  check(clWaitForEvents(1, &free));
  EXPECT_EQ(status_of(late), CL_QUEUED);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clWaitForEvents(1, &late));
  EXPECT_EQ(status_of(held), CL_COMPLETE);
}

TEST_F(Events, FailureSpreadsByWaitListsAlone) {
  cl_mem memory = buffer(Ints{5});
  cl_event gate = user_event(), failed = nullptr;
  check(clEnqueueFillBuffer(queue, memory, "", 1, 0, 4, 1, &gate, &failed));
  check(clSetUserEventStatus(gate, -99));
  EXPECT_EQ(read<cl_int>(memory), Ints{5});
  EXPECT_LT(status_of(keep(failed, clReleaseEvent)), 0);
  cl_int value = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, 4, &value, 1, &failed, nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

TEST_F(Events, UserEventLivesWhileACommandWaitsForIt) {
  cl_event gate = clCreateUserEvent(context, nullptr), marker = nullptr;
  check(clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker));
  check(clReleaseEvent(gate));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue));
  EXPECT_EQ(status_of(keep(marker, clReleaseEvent)), CL_COMPLETE);
}

TEST_F(Events, ProfilingTimesAreOrderedOnTheHostClock) {
  use_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel k = compile(kIncrement);
  set_arguments(k, buffer(ramp(4096)));
  std::vector<cl_ulong> times(1);
  check(clGetHostTimer(device, times.data()));
  cl_event event = nullptr;
  check(enqueue(k, {{4096}}, &event));
  check(clFinish(queue));
  for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; ++name)
    times.push_back(info<cl_ulong>(clGetEventProfilingInfo, event, name));
  check(clGetHostTimer(device, &times.emplace_back()));
  EXPECT_TRUE(std::is_sorted(times.begin(), times.end()));
  check(clReleaseEvent(event));
}

}  // namespace
}  // namespace heddle::test
