// What a host must not notice of Heddle: its compiler's process, its stacks and its signal handlers.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "harness.h"

namespace {

std::atomic<int> signals_seen{0};

void count_signals(int number) {
  signal(number, [](int) { ++signals_seen; });
}

SCENARIO(unseen_by_wait_and_sigchld, beyond) {
  count_signals(SIGCHLD);
  expect_working();
  REQUIRE(waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD, "wait() found a child that the host did not start");
  REQUIRE(signals_seen == 0, "the host got SIGCHLD");
}

SCENARIO(unseen_by_its_process_group, beyond) {
  in_child("a group's leader", [] {
    setpgid(0, 0);
    expect_working(1);
    for (const std::string& name : entries_of("/proc")) {
      const auto other = static_cast<pid_t>(std::strtol(name.substr(name.rfind('/') + 1).c_str(), nullptr, 10));
      REQUIRE(other == 0 || other == getpid() || getpgid(other) != getpid(), "process %d is in the host's group",
              other);
    }
  });
}

SCENARIO(unseen_fault_with_signals_blocked, beyond) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  Device device;
  Kernel kernel = device.compile("kernel void k(global uint* out) { *(global uint*)(size_t)out[0] = 1; }");
  Buffer data = device.buffer(Words(1, 16));
  set_args(kernel, data);
  for (int round = 0; round < 3; ++round) REQUIRE(device.try_run(kernel, 1) != CL_SUCCESS, "a wild store succeeded");
  expect_working();
}

SCENARIO(unseen_by_a_write_barrier, beyond) {
  constexpr size_t kBytes = 1 << 16;
  static void* const pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Device device;
  Buffer data = clCreateBuffer(device.context, CL_MEM_USE_HOST_PTR, kBytes, pages, nullptr);
  Kernel kernel = device.compile("kernel void k(global uint* out) { out[get_global_id(0)] = 8; }");
  set_args(kernel, data);
  signal(SIGSEGV, [](int) {
    ++signals_seen;
    mprotect(pages, kBytes, PROT_READ | PROT_WRITE);
  });
  mprotect(pages, kBytes, PROT_READ);
  device.run(kernel, kBytes / sizeof(cl_uint));
  expect_equal(device.read(data), Words(kBytes / sizeof(cl_uint), 8));
  REQUIRE(signals_seen > 0, "the host's handler did not run");
}

SCENARIO(unseen_deferral_of_a_watched_counter, spec) {
  Device device;
  auto* words = static_cast<std::atomic<cl_uint>*>(
      clSVMAlloc(device.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 64, 0));
  words[0] = words[1] = 0;
  Kernel kernel = device.compile(R"(kernel void k(global atomic_uint* count, global atomic_uint* reply) {
    atomic_fetch_add_explicit(count, 1, memory_order_relaxed, memory_scope_all_svm_devices);
    while (!atomic_load_explicit(reply, memory_order_relaxed, memory_scope_all_svm_devices)) {}
  })",
                                 "-cl-std=CL3.0");
  for (const cl_uint index : {0, 1}) CL(clSetKernelArgSVMPointer(kernel, index, words + index));
  launch(device.queue, kernel, 1);
  CL(clFlush(device.queue));
  const bool seen = eventually(20, [&] { return words[0] == 1; });
  words[1] = 1;
  CL(clFinish(device.queue));
  clSVMFree(device.context, words);
  REQUIRE(seen, "the host never saw the count");
}

}  // namespace
