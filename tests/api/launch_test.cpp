#include <csignal>
#include <random>
#include <thread>

#include "api/api_test.h"

namespace heddle::test {
namespace {

using Launches = ApiTest;

TEST_F(Launches, EveryWorkItemRunsOnceWhateverTheShape) {
  // More shapes than a kernel has variants, so that the general one runs too.
  for (const char* extra : {"0", "(get_local_id(0) >= get_local_size(0))"}) {
    cl_kernel k =
        compile(std::string("kernel void k(global int* x) { x[get_global_linear_id()] += 1 + ") + extra + "; }",
                "-cl-std=CL3.0");
    std::vector<Range> ranges = {{{1}},
                                 {{100'003}},
                                 {{5, 3001}},
                                 {{67, 5, 9}, {}, {3, 2, 1}},
                                 {{70, 9}, {16, 4}},
                                 {{8}, {}, {SIZE_MAX / 2 + 1}}};
    for (size_t local = 1; local <= 10; ++local) ranges.push_back({{local * 7}, {local}});
    for (const Range& range : ranges) {
      const size_t items = std::accumulate(range.global.begin(), range.global.end(), size_t{1}, std::multiplies());
      cl_mem x = buffer(Ints(items + 1));
      run(k, range, x);
      Ints expected(items, 1);
      expected.push_back(0);
      EXPECT_TRUE(read<cl_int>(x) == expected) << items << " items";
    }
  }
}

TEST_F(Launches, QueuesThatCountIntoOneTableLoseNothing) {
  // It does little but update, so it may run on one thread with plain instructions.
  cl_kernel k = compile(R"(kernel void k(global int* bins, global int* unused) {
    if (atomic_inc(bins + get_global_id(0) % 4) < 0) *unused = 1;
  })");
  constexpr int kItems = 1 << 16, kLaunches = 40;
  cl_mem bins = buffer(Ints(4));
  set_arguments(k, bins, buffer(Ints(1)));
  const auto count = [&] {
    cl_command_queue own = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    const size_t items = kItems;
    for (int launch = 0; launch < kLaunches; ++launch) {
      EXPECT_EQ(clEnqueueNDRangeKernel(own, k, 1, nullptr, &items, nullptr, 0, nullptr, nullptr), CL_SUCCESS);
      EXPECT_EQ(clFinish(own), CL_SUCCESS);
    }
    clReleaseCommandQueue(own);
  };
  count();
  std::thread other(count);
  count();
  other.join();
  EXPECT_EQ(read<cl_int>(bins), Ints(4, 3 * kLaunches * kItems / 4));
}

TEST_F(Launches, GroupsOfOneWorkItemKeepTheirOwnLocalMemory) {
  cl_kernel k = compile(R"(kernel void k(global int* x, int n) {
    local int own[16];
    for (int i = 0; i < 16; ++i) own[i] = get_group_id(0) + i;
    if (get_group_id(0) % 3 == 0) barrier(CLK_LOCAL_MEM_FENCE);
    int at = 0;
    for (int i = 0; i < n; ++i) at = own[at % 16] + 1;
    x[get_global_id(0) - get_global_offset(0)] = at;
  })");
  for (const size_t groups : {1, 2, 6, 7, 64, 1000}) {
    Ints expected(groups);
    for (size_t group = 0; group < groups; ++group)
      for (int i = 0; i < 5; ++i) expected[group] = static_cast<cl_int>(group) + expected[group] % 16 + 1;
    cl_mem x = buffer(Ints(groups));
    run(k, {{groups}, {1}, {3}}, x, 5);
    EXPECT_EQ(read<cl_int>(x), expected) << groups << " groups";
  }
}

TEST_F(Launches, SmallGroupsKeepTheirIdsAfterTheVariantsRunOut) {
  cl_kernel k =
      compile("kernel void k(global int* x) { x[get_global_id(0)] = 100 * get_group_id(0) + get_local_id(0); }");
  for (size_t local = 1; local <= 15; ++local) {
    Ints expected(local * 5000);
    for (size_t i = 0; i < expected.size(); ++i) expected[i] = static_cast<cl_int>(100 * (i / local) + i % local);
    cl_mem x = buffer(Ints(expected.size()));
    run(k, {{expected.size()}, {local}}, x);
    EXPECT_TRUE(read<cl_int>(x) == expected) << "groups of " << local;
  }
}

TEST_F(Launches, IdsAreRightForAnyRunOfRandomRanges) {
  std::mt19937 random(1);
  const auto one_of = [&](std::initializer_list<size_t> all) { return all.begin()[random() % all.size()]; };
  for (int kind = 0; kind < 12; ++kind) {
    const bool by_columns = kind % 2 != 0, asks = kind % 6 >= 2, waits = kind % 6 >= 4;
    cl_kernel k = compile(R"(#define AT(d) (get_global_id(d) - get_global_offset(d))
      #define OF(d) (get_global_id(d) + ASKS(7 * get_local_id(d) + 77 * get_group_id(d) + 999 * get_local_size(d)))
      kernel void k(global uint* x) {
        size_t w = get_global_size(0), h = get_global_size(1);
        WAIT;
        x[AT(2) * w * h + (BY_COLUMNS ? AT(0) * h + AT(1) : AT(1) * w + AT(0))] += OF(0) + 3 * OF(1) + 5 * OF(2) + 1;
      })",
                          std::string("-cl-std=CL3.0 -DBY_COLUMNS=") + (by_columns ? "1" : "0") +
                              (asks ? " -DASKS(x)=x" : " -DASKS(x)=0") + (waits ? " -DWAIT=barrier(0)" : " -DWAIT="));
    for (int launch = 0; launch < 30; ++launch) {
      std::array<size_t, 3> global{1, 1, 1}, local{1, 1, 1}, offset{};
      const size_t dimensions = one_of({1, 2, 2, 3});
      for (size_t d = 0; d < dimensions; ++d) {
        local[d] = d == 0 ? one_of({1, 3, 8, 16, 20, 64}) : one_of({1, 2, 4, 7});
        global[d] = local[d] * (d == 2 ? 2 : one_of({1, 2, 9, 32, 70})) + one_of({0, 0, 0, 0, 0, 1});
        offset[d] = one_of({0, 0, 0, 0, 5});
      }
      std::vector<cl_uint> expected(global[0] * global[1] * global[2]);
      for (size_t i = 0; i < expected.size(); ++i) {
        const size_t at[] = {i % global[0], i / global[0] % global[1], i / global[0] / global[1]};
        cl_uint& sum = expected[by_columns ? (at[2] * global[0] + at[0]) * global[1] + at[1] : i] = 1;
        for (size_t d = 0; d < 3; ++d) {
          const size_t group = at[d] / local[d], size = std::min(local[d], global[d] - group * local[d]);
          sum += (2 * d + 1) * (at[d] + offset[d] + (asks ? 7 * (at[d] % local[d]) + 77 * group + 999 * size : 0));
        }
      }
      const auto used = [&](const auto& all) { return std::vector<size_t>(all.begin(), all.begin() + dimensions); };
      cl_mem x = buffer(std::vector<cl_uint>(expected.size()));
      run(k, {used(global), used(local), used(offset)}, x);
      ASSERT_TRUE(read<cl_uint>(x) == expected) << "kind " << kind << ", launch " << launch;
    }
  }
}

TEST_F(Launches, OverlappingArgumentsAreNotTakenForDistinct) {
  cl_kernel k =
      compile("kernel void k(global int* a, global int* b, global int* out) { a[32] = 1; b[0] = 2; *out = a[32]; }");
  cl_mem whole = buffer(Ints(64)), out = buffer(Ints{0});
  run(k, {{1}}, whole, buffer(Ints(64)), out);
  EXPECT_EQ(read<cl_int>(out), Ints{1});
  run(k, {{1}}, whole, sub_buffer(whole, {128, 128}), out);
  EXPECT_EQ(read<cl_int>(out), Ints{2});
  Ints host(64);
  run(k, {{1}}, buffer_of(host.data(), 256, CL_MEM_USE_HOST_PTR), buffer_of(&host[32], 128, CL_MEM_USE_HOST_PTR), out);
  EXPECT_EQ(read<cl_int>(out), Ints{2});
}

TEST_F(Launches, ArgumentsAreCapturedAtEnqueue) {
  cl_kernel k = compile("kernel void k(global int* x, int v) { *x = *x * 10 + v; }");
  cl_mem x = buffer(Ints{0});
  cl_event gate = user_event();
  check(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
  for (const cl_int v : {1, 2, 3}) {
    set_arguments(k, x, v);
    check(enqueue(k, {{1}}));
  }
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(read<cl_int>(x), Ints{123});
}

TEST_F(Launches, MistakesAreNamed) {
  cl_kernel k = compile("kernel void k(global int* x, local int* tile, int count) { *x = count; }");
  set_arguments(k, buffer(Ints{0}), Local{4});
  EXPECT_EQ(enqueue(k, {{1}}), CL_INVALID_KERNEL_ARGS);
  EXPECT_TRUE(contains(last_reason(), "argument 2 ('count') of kernel 'k' is not set")) << last_reason();
  const cl_long wide = 0;
  EXPECT_EQ(clSetKernelArg(k, 2, sizeof wide, &wide), CL_INVALID_ARG_SIZE);
  check(clSetKernelArg(k, 2, 4, &wide));
  EXPECT_EQ(enqueue(k, {{10}, {4}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(k, {{10}, {0}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(k, {{0}}), CL_SUCCESS);
  check(clSetKernelArg(k, 1, size_t{1} << 30, nullptr));
  EXPECT_EQ(enqueue(k, {{1}}), CL_OUT_OF_RESOURCES);
}

TEST_F(Launches, FaultFailsTheCommandAndTheNextFinish) {
  cl_kernel k = compile("kernel void k(global int* x) { x[get_global_id(0)] = 1; }");
  for (const size_t items : {1, 1 << 16}) {
    set_arguments(k, cl_mem{});
    check(enqueue(k, {{items}}));
    EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
    EXPECT_EQ(clFinish(queue), CL_SUCCESS);
    cl_mem x = buffer(Ints(items));
    run(k, {{items}}, x);
    EXPECT_TRUE(read<cl_int>(x) == Ints(items, 1));
  }
}

// Language runtimes and other drivers install such handlers, which pass on to the one that they replaced.
TEST_F(Launches, HandlerInstalledLaterGetsOnlyTheHostsSignals) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static struct sigaction earlier;
  const auto body = [&] {
    std::signal(SIGSEGV, [](int) { _exit(7); });
    run(compile(kIncrement), {{1}}, buffer(Ints{0}));
    struct sigaction later{};
    later.sa_flags = SA_SIGINFO;
    later.sa_sigaction = [](int number, siginfo_t* info, void* state) {
      std::fputs("later ", stderr);
      earlier.sa_sigaction(number, info, state);
    };
    sigaction(SIGSEGV, &later, &earlier);
    cl_kernel k = compile(kIncrement);
    set_arguments(k, cl_mem{});
    check(enqueue(k, {{1}}));
    std::fputs(clFinish(queue) == CL_OUT_OF_RESOURCES ? "caught " : "missed ", stderr);
    std::raise(SIGSEGV);
  };
  EXPECT_EXIT(body(), testing::ExitedWithCode(7), "^caught later $");
}

TEST_F(Launches, SuggestedSizeIsWhatTheKernelSees) {
  cl_kernel k = compile("kernel void k(global int* x) { x[0] = get_local_size(0); x[1] = get_local_size(1); }");
  cl_mem x = buffer(Ints(2));
  run(k, {{90, 70}}, x);
  const size_t global[] = {90, 70};
  size_t local[2] = {};
  const auto suggest =
      extension<decltype(clGetKernelSuggestedLocalWorkSizeKHR)>("clGetKernelSuggestedLocalWorkSizeKHR");
  check(suggest(queue, k, 2, nullptr, global, local));
  EXPECT_EQ(read<cl_int>(x), (Ints{static_cast<cl_int>(local[0]), static_cast<cl_int>(local[1])}));

  // The device runs such small groups merged, which must not show.
  check(suggest(queue, compile("__attribute__((reqd_work_group_size(2, 5, 1))) kernel void k() {}"), 2, nullptr, global,
                local));
  EXPECT_EQ(local[0], 2U);
  EXPECT_EQ(local[1], 5U);
}

TEST_F(Launches, NativeKernelGetsBufferAddresses) {
  cl_mem x = buffer(Ints{4});
  cl_mem arguments = x;
  const void* place = &arguments;
  const auto triple = [](void* block) { **static_cast<cl_int**>(block) *= 3; };
  check(clEnqueueNativeKernel(queue, triple, &arguments, sizeof(cl_mem), 1, &x, &place, 0, nullptr, nullptr));
  EXPECT_EQ(read<cl_int>(x), Ints{12});
}

}  // namespace
}  // namespace heddle::test
