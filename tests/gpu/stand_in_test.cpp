// The GPU device's own logic, against a stand-in for NVIDIA's driver. CTest runs this as an MPI launcher's second rank.
#include "stand_in.h"

#include <thread>

#include "command_buffer.h"

namespace heddle::test {
namespace {

using Ints = std::vector<cl_int>;
using namespace std::chrono_literals;

bool soon(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 20'000 && !holds(); ++tries) std::this_thread::sleep_for(1ms);
  return holds();
}

class StandInCard : public OpenClTest {
 protected:
  void TearDown() override {
    stand_in.is_holding = false;
    OpenClTest::TearDown();
  }

  cl_command_queue make_queue(cl_command_queue_properties flags = 0) {
    return keep(clCreateCommandQueue(context, device, flags, nullptr), clReleaseCommandQueue);
  }

  cl_kernel named(const std::string& name) { return kernel(build("kernel void " + name + "() {}"), name); }

  cl_event start(cl_command_queue in, const std::string& name, const std::vector<cl_event>& after = {}) {
    if (name == "held") stand_in.is_holding = true;
    cl_event event = nullptr;
    check(clEnqueueTask(in, named(name), after.size(), after.empty() ? nullptr : after.data(), &event));
    return keep(event, clReleaseEvent);
  }

  static cl_int status(cl_event event) {
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }

  static std::jthread release_later() {
    return std::jthread([] {
      std::this_thread::sleep_for(50ms);
      stand_in.is_holding = false;
    });
  }
};

TEST_F(StandInCard, UsableCardsAreListedInCudasOrderWithTheirOwnIdentities) {
  cl_device_id cards[3];
  cl_uint count = 0;
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 3, cards, &count));
  ASSERT_EQ(count, 2);
  EXPECT_EQ(info<std::string>(clGetDeviceInfo, cards[0], CL_DEVICE_NAME), "A");
  EXPECT_EQ(info<std::string>(clGetDeviceInfo, cards[1], CL_DEVICE_NAME), "C");
  EXPECT_EQ((info<std::array<char, CL_UUID_SIZE_KHR>>(clGetDeviceInfo, cards[1], CL_DEVICE_UUID_KHR)[0]), 3);
  EXPECT_EQ(info<cl_device_pci_bus_info_khr>(clGetDeviceInfo, cards[1], CL_DEVICE_PCI_BUS_INFO_KHR).pci_bus, 0x42);
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, cards[1], CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV), 9);
  EXPECT_GT(info<cl_ulong>(clGetDeviceInfo, cards[1], CL_DEVICE_LOCAL_MEM_SIZE), 200 << 10);
}

TEST_F(StandInCard, OneBufferFillsTheCardThoughTheHostIsSmaller) {
  const auto size = info<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  EXPECT_GT(size, info<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) / 10 * 9);
  const auto write_end = [&](cl_mem memory, cl_int word) {
    return clEnqueueWriteBuffer(queue, memory, CL_TRUE, size - sizeof word, sizeof word, &word, 0, nullptr, nullptr);
  };
  cl_mem first = clCreateBuffer(context, 0, size, nullptr, nullptr);
  cl_mem second = keep(clCreateBuffer(context, 0, size, nullptr, nullptr), clReleaseMemObject);
  check(write_end(first, 1));
  EXPECT_EQ(write_end(second, 2), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  clReleaseMemObject(first);
  check(write_end(second, 3));
  void* end = clEnqueueMapBuffer(queue, second, CL_TRUE, CL_MAP_READ, size - 4, 4, 0, nullptr, nullptr, nullptr);
  EXPECT_EQ(*static_cast<cl_int*>(end), 3);
}

TEST_F(StandInCard, FinishWaitsForAKernelBeforeACommandWhoseWaitListFailed) {
  cl_event running = start(queue, "held"), gate = keep(clCreateUserEvent(context, nullptr), clReleaseEvent);
  cl_event failed = start(queue, "quick", {gate});
  check(clSetUserEventStatus(gate, -1));
  const std::jthread releaser = release_later();
  clFinish(queue);
  EXPECT_EQ(status(running), CL_COMPLETE);
  EXPECT_LT(status(failed), 0);
}

TEST_F(StandInCard, AReleaseHoldsUpNoTransferAndFreesOnceTheCardIsIdle) {
  cl_mem large = clCreateBuffer(context, 0, size_t{1} << 30, nullptr, nullptr), small = buffer(Ints{1});
  check(clEnqueueMigrateMemObjects(queue, 1, &large, 0, 0, nullptr, nullptr));
  check(clFinish(queue));
  start(make_queue(), "held");
  ASSERT_TRUE(soon([] { return stand_in.running == 1; }));
  const int frees = stand_in.frees;
  clReleaseMemObject(large);
  const cl_int word = 2;
  check(clEnqueueWriteBuffer(queue, small, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
  EXPECT_EQ(read<cl_int>(small), Ints{2});
  stand_in.is_holding = false;
  EXPECT_TRUE(soon([&] { return stand_in.frees > frees; }));
}

TEST_F(StandInCard, OutOfOrderKernelsOverlapUnlessAnEventOrdersThem) {
  queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event first = start(queue, "held"), second = start(queue, "held");
  cl_event after = start(queue, "quick", {first, second}), beside = start(queue, "quick");
  check(clWaitForEvents(1, &beside));
  EXPECT_TRUE(soon([] { return stand_in.running == 2; }));
  EXPECT_GT(status(after), CL_RUNNING);
  stand_in.is_holding = false;
  check(clWaitForEvents(1, &after));
  EXPECT_EQ(status(first), CL_COMPLETE);
  EXPECT_EQ(status(second), CL_COMPLETE);
}

TEST_F(StandInCard, TheCardItselfOrdersQueuesThatWaitForEachOther) {
  cl_command_queue other = make_queue();
  cl_mem memory = buffer(Ints{1});
  const cl_int two = 2;
  cl_int seen = 0;
  cl_event marker = nullptr;
  start(queue, "held");
  check(clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, sizeof two, &two, 0, nullptr, nullptr));
  check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker));
  check(clEnqueueBarrierWithWaitList(other, 1, &marker, nullptr));
  check(clEnqueueReadBuffer(other, memory, CL_FALSE, 0, sizeof seen, &seen, 0, nullptr, nullptr));
  const int launches = stand_in.launches;
  start(other, "quick");
  EXPECT_EQ(stand_in.launches, launches + 1);
  const std::jthread releaser = release_later();
  check(clFinish(other));
  EXPECT_EQ(seen, 2);
  EXPECT_EQ(status(keep(marker, clReleaseEvent)), CL_COMPLETE);
}

/// Each command passes a number on, through buffers and the host, in a queue that chance picks.
TEST_F(StandInCard, AChainOfTransfersKeepsItsOrderAcrossQueuesAndCards) {
  cl_device_id cards[2];
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 2, cards, nullptr));
  context = keep(clCreateContext(nullptr, 2, cards, nullptr, nullptr, nullptr), clReleaseContext);
  std::vector queues{make_queue(), make_queue(CL_QUEUE_PROFILING_ENABLE),
                     make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
  device = cards[1];
  queues.push_back(make_queue());
  constexpr size_t kSteps = 600, kWord = sizeof(cl_int);
  cl_mem words = buffer(Ints(kSteps + 1));
  Ints host(kSteps + 1);
  host[0] = 7;
  std::vector<cl_event> events(kSteps + 1);
  check(clEnqueueMarkerWithWaitList(queues[0], 0, nullptr, events.data()));
  bool on_host = true;
  uint32_t chance = 1;
  for (size_t i = 0; i < kSteps; ++i) {
    chance = chance * 1664525 + 1013904223;
    cl_command_queue in = queues[(chance >> 20) % 7 / 2];
    const bool copies = !on_host && i + 1 < kSteps && chance >> 31;
    if (copies)
      check(clEnqueueCopyBuffer(in, words, words, i * kWord, (i + 1) * kWord, kWord, 1, &events[i], &events[i + 1]));
    else if (on_host)
      check(clEnqueueWriteBuffer(in, words, CL_FALSE, (i + 1) * kWord, kWord, &host[i], 1, &events[i], &events[i + 1]));
    else
      check(clEnqueueReadBuffer(in, words, CL_FALSE, i * kWord, kWord, &host[i + 1], 1, &events[i], &events[i + 1]));
    on_host = !on_host && !copies;
  }
  check(clWaitForEvents(1, &events.back()));
  for (cl_event event : events) EXPECT_EQ(status(keep(event, clReleaseEvent)), CL_COMPLETE);
  queue = queues[0];
  EXPECT_EQ(on_host ? host.back() : read<cl_int>(words).back(), 7);
}

TEST_F(StandInCard, ACommandBufferBecomesAGraphThatSeesTheHostsWrites) {
  cl_mem from = buffer(Ints{0}), to = buffer(Ints{0});
  Recorder recorder(platform, queue);
  recorder.launch(named("quick"), 1);
  recorder.copy(from, to, sizeof(cl_int));
  recorder.finalize();
  for (cl_int round = 1; round <= 4; ++round) {
    void* word = clEnqueueMapBuffer(queue, from, CL_TRUE, CL_MAP_WRITE, 0, sizeof round, 0, nullptr, nullptr, nullptr);
    *static_cast<cl_int*>(word) = round;
    check(clEnqueueUnmapMemObject(queue, from, word, 0, nullptr, nullptr));
    recorder.replay();
    EXPECT_EQ(read<cl_int>(to), Ints{round});
  }
  EXPECT_EQ(stand_in.graph_launches, 3);
}

TEST_F(StandInCard, OnlyImagesThatTheTextureUnitsCanReadGetTextures) {
  cl_kernel reader = compile("kernel void k(image2d_t in, global float4* out) { *out = read_imagef(in, (int2)0); }");
  run(reader, {{1}}, image_2d({CL_RGBA, CL_UNORM_INT8}, 9, 8, nullptr), buffer(Ints(4)));
  EXPECT_EQ(stand_in.textures, 0);
  run(reader, {{1}}, image_2d({CL_RGBA, CL_UNORM_INT8}, 8, 8, nullptr), buffer(Ints(4)));
  EXPECT_GT(stand_in.textures, 0);
}

TEST_F(StandInCard, LeavingWithWorkUnderWayReportsNoFailure) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [&] {
    check(clSetEventCallback(start(queue, "held"), CL_COMPLETE, [](cl_event, cl_int, void*) { _exit(3); }, nullptr));
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

TEST_F(StandInCard, LeavingWaitsForTheDriversCompilerAndStopsTuning) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [&] {
    cl_kernel tuned = kernel(build("kernel void k(global int* v) { ++v[get_global_id(0)]; }"), "k");
    cl_mem values = buffer(Ints(1 << 16));
    stand_in.compiles_slowly = true;
    run(tuned, {{1 << 16}}, values);
    check(clFinish(queue));
    // Rival plans are now being compiled.
    std::exit(soon([] { return stand_in.compiling > 0; }) ? 0 : 5);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

/// This must come last, because a fault is for good.
TEST_F(StandInCard, AFaultFailsItsCommandAndThoseThatWaitInOtherQueues) {
  cl_command_queue other = make_queue();
  start(queue, "held");
  cl_event faulty = start(queue, "faulty"), waiting = start(other, "quick", {faulty});
  stand_in.is_holding = false;
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  clFinish(other);
  EXPECT_LT(status(faulty), 0);
  EXPECT_LT(status(waiting), 0);
}

}  // namespace
}  // namespace heddle::test
