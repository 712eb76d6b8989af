#include "api/api_test.h"

namespace heddle::test {
namespace {

using SharedMemory = ApiTest;

TEST_F(SharedMemory, KernelFollowsTheHostsPointers) {
  struct Node {
    Node* next;
    cl_long value;
  };
  Node last{nullptr, 40};
  auto* first = static_cast<Node*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(Node), 0));
  *first = {&last, 2};
  cl_kernel k = compile(
      "typedef struct N { global struct N* next; long value; } N; kernel void k(global N* n) { n->value += "
      "n->next->value; }",
      "-cl-std=CL3.0");
  check(clSetKernelArgSVMPointer(k, 0, first));
  run(k, {{1}});
  EXPECT_EQ(first->value, 42);
  clSVMFree(context, first);
}

// However tiny its earlier launches were, a kernel must not run inside the call that enqueues it.
TEST_F(SharedMemory, KernelCanWaitForTheHost) {
  cl_kernel k = compile("kernel void k(global atomic_int* flag) { while (!atomic_load(flag)) {} }", "-cl-std=CL3.0");
  std::atomic<cl_int> flag{1};
  check(clSetKernelArgSVMPointer(k, 0, &flag));
  for (int i = 0; i < 50; ++i) run(k, {{1}});
  flag = 0;
  check(enqueue(k, {{1}}));
  flag = 1;
  EXPECT_EQ(clFinish(queue), CL_SUCCESS);
}

TEST_F(SharedMemory, UnifiedAllocationsKnowThemselves) {
  const auto allocate = extension<decltype(clDeviceMemAllocINTEL)>("clDeviceMemAllocINTEL");
  const auto describe = extension<decltype(clGetMemAllocInfoINTEL)>("clGetMemAllocInfoINTEL");
  const auto type_of = [&](const void* pointer) {
    cl_uint type = 0;
    check(describe(context, pointer, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, nullptr));
    return type;
  };
  auto* memory = static_cast<cl_int*>(allocate(context, device, nullptr, 400, 0, nullptr));
  EXPECT_EQ(type_of(memory + 99), cl_uint{CL_MEM_TYPE_DEVICE_INTEL});
  EXPECT_EQ(type_of(memory + 100), cl_uint{CL_MEM_TYPE_UNKNOWN_INTEL});

  const cl_int seven = 7;
  cl_kernel k = compile(kIncrement);
  Ints result(100);
  check(extension<decltype(clEnqueueMemFillINTEL)>("clEnqueueMemFillINTEL")(queue, memory, &seven, 4, 400, 0, nullptr,
                                                                            nullptr));
  check(extension<decltype(clSetKernelArgMemPointerINTEL)>("clSetKernelArgMemPointerINTEL")(k, 0, memory));
  check(enqueue(k, {{100}}));
  check(extension<decltype(clEnqueueMemcpyINTEL)>("clEnqueueMemcpyINTEL")(queue, CL_FALSE, result.data(), memory, 400,
                                                                          0, nullptr, nullptr));
  const auto free_when_idle = extension<decltype(clMemBlockingFreeINTEL)>("clMemBlockingFreeINTEL");
  check(free_when_idle(context, memory));
  EXPECT_EQ(result, Ints(100, 8));
  EXPECT_EQ(free_when_idle(context, memory), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace heddle::test
