#pragma once
#include "support/opencl_test.h"

namespace heddle::test {

/// Records cl_khr_command_buffer commands. The packaged headers are of an older revision.
class Recorder {
 public:
  Recorder(cl_platform_id platform, cl_command_queue queue) : platform_(platform) {
    cl_int status = CL_SUCCESS;
    buffer_ = call<void*>("clCreateCommandBufferKHR", 1U, &queue, nullptr, &status);
    check(status);
  }
  Recorder(const Recorder&) = delete;
  ~Recorder() { call("clReleaseCommandBufferKHR", buffer_); }

  void launch(cl_kernel kernel, size_t items) {
    record("clCommandNDRangeKernelKHR", kernel, 1U, nullptr, &items, nullptr);
  }
  void copy(cl_mem from, cl_mem to, size_t bytes) {
    record("clCommandCopyBufferKHR", from, to, size_t{0}, size_t{0}, bytes);
  }
  void fill(cl_mem to, cl_int value, size_t bytes) {
    record("clCommandFillBufferKHR", to, &value, sizeof value, size_t{0}, bytes);
  }
  void finalize() { check(call("clFinalizeCommandBufferKHR", buffer_)); }
  void replay() { check(call("clEnqueueCommandBufferKHR", 0U, nullptr, buffer_, 0U, nullptr, nullptr)); }

 private:
  template <class Result = cl_int, class... Arguments>
  Result call(const char* name, Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(clGetExtensionFunctionAddressForPlatform(platform_, name))(
        arguments...);
  }
  template <class... Arguments>
  void record(const char* name, Arguments... arguments) {
    check(call(name, buffer_, nullptr, nullptr, arguments..., 0U, nullptr, nullptr, nullptr));
  }

  cl_platform_id platform_;
  void* buffer_ = nullptr;
};

}  // namespace heddle::test
