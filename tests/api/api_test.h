#pragma once
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <optional>
#include <thread>

#include "support/opencl_test.h"

namespace heddle::test {

using Ints = std::vector<cl_int>;

inline Ints ramp(size_t count, cl_int first = 0) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

template <class Condition>
bool eventually(Condition condition) {
  for (int tries = 0; tries < 20'000 && !condition(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

/// Sets an environment variable for a scope. The driver reads most settings once, so a test then does its work in
/// EXPECT_EXIT, which starts this program afresh.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

class ApiTest : public OpenClTest {
 protected:
  static constexpr const char* kIncrement = "kernel void k(global int* x) { x[get_global_id(0)] += 1; }";

  cl_event user_event() { return keep(clCreateUserEvent(context, nullptr), clReleaseEvent); }
  static cl_int status_of(cl_event event) {
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }
  /// Replaces `queue`.
  void use_queue(cl_command_queue_properties flags) {
    queue = keep(clCreateCommandQueue(context, device, flags, nullptr), clReleaseCommandQueue);
  }
  cl_mem sub_buffer(cl_mem parent, cl_buffer_region region, cl_int* status = nullptr, cl_mem_flags flags = 0) {
    return keep(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, status), clReleaseMemObject);
  }
  template <class Function>
  Function* extension(const char* name) {
    return reinterpret_cast<Function*>(clGetExtensionFunctionAddressForPlatform(platform, name));
  }

  /// An empty folder, removed after the test. Within EXPECT_EXIT it is the one that the parent made.
  std::string scratch() {
    if (const char* inherited = std::getenv("HEDDLE_TEST_SCRATCH")) return inherited;
    std::string path = testing::TempDir() + "heddle-XXXXXX";
    if (!mkdtemp(path.data())) throw std::runtime_error("cannot make " + path);
    scratch_.emplace("HEDDLE_TEST_SCRATCH", path);
    return path;
  }

  /// Ends the body of an EXPECT_EXIT.
  [[noreturn]] void leave() {
    TearDown();
    std::exit(HasFailure() ? 1 : 0);
  }

  void TearDown() override {
    OpenClTest::TearDown();
    if (scratch_) std::filesystem::remove_all(scratch());
  }

 private:
  std::optional<ScopedVariable> scratch_;
};

}  // namespace heddle::test
