// What scenarios are written with: verdicts, child processes, files and a thin OpenCL wrapper.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <sys/types.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

// ---- Scenarios and verdicts

enum class Basis { spec, beyond };

struct Scenario {
  std::string name;  // "<source file>/<function>"
  Basis basis;
  void (*body)();
};

std::vector<Scenario>& scenarios();
bool add_scenario(const char* file, const char* name, Basis basis, void (*body)());

// A scenario starts in a fresh process, in an empty directory, with an empty cache. It survives
// if its body returns and the process then exits cleanly.
#define SCENARIO(name, basis)                                                         \
  static void name();                                                                 \
  static const bool name##_added = add_scenario(__FILE__, #name, Basis::basis, name); \
  static void name()

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))
PRINTF_LIKE std::string format(const char* pattern, ...);
[[noreturn]] PRINTF_LIKE void fail(const char* pattern, ...);
void step(const std::string& text);  // Named in the verdict if the process dies or hangs.
void note(const std::string& text);  // Shown after "ok".
void mark_finished();                // For a body that leaves through exec.

#define REQUIRE(condition, ...) ((condition) ? void() : fail(__VA_ARGS__))
#define CL(call) check(call, #call)
void check(cl_int status, const char* call);

// ---- Processes and time

double now();
void pause_for(double seconds);
double scaled(double seconds);  // Applies STRESS_TIME_FACTOR.
bool eventually(double seconds, const std::function<bool()>& condition);
void* shared_memory(size_t bytes);  // Zeroed, and shared with children started later.

// Runs a function in a forked process, which may use OpenCL only if this one has not yet.
class Child {
 public:
  explicit Child(const std::function<void()>& body);
  pid_t pid() const { return pid_; }
  bool running();
  void stop(const std::string& reason);
  std::string wait(double seconds = 30);  // The reason for failure, or "" if it survived.
  std::string remark() const;

  struct Report;

 private:
  Report* report_;
  pid_t pid_;
  int status_ = 0;
  bool ended_ = false;
  std::string stopped_for_;
};

// Runs a function in a child and fails if the child does.
void in_child(const std::string& what, const std::function<void()>& body);

// Runs each case in its own child with its own cache, so that one crash hides no other result.
struct Case {
  std::string name;
  std::function<void()> body;
};
void run_cases(const std::vector<Case>& cases, double seconds_each = 30);

// ---- Files

std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& content);
std::string make_directory(const std::string& path);  // Returns the absolute path.
std::vector<std::string> entries_of(const std::string& directory);
std::vector<std::string> files_under(const std::string& directory);
std::string built_file(const std::string& name);  // A file that the script put beside the runner.
void use_cache(const std::string& directory);     // Also points HOME there.
std::string captured_output(const std::function<void()>& body);

// ---- OpenCL

template <class T, cl_int (*release)(T)>
class Handle {
 public:
  Handle(T object = nullptr) : object_(object) {}
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() { reset(); }
  void reset() {
    if (object_) check(release(std::exchange(object_, nullptr)), "releasing an object");
  }
  operator T() const { return object_; }
  const T* address() const { return &object_; }
  T* receive() {
    reset();
    return &object_;
  }

 private:
  T object_;
};

using Queue = Handle<cl_command_queue, clReleaseCommandQueue>;
using Buffer = Handle<cl_mem, clReleaseMemObject>;
using Program = Handle<cl_program, clReleaseProgram>;
using Kernel = Handle<cl_kernel, clReleaseKernel>;
using Event = Handle<cl_event, clReleaseEvent>;
using Events = std::vector<cl_event>;
using Words = std::vector<cl_uint>;

// A new context and in-order queue on the first device of the first platform.
struct Device {
  cl_device_id id;
  Handle<cl_context, clReleaseContext> context;
  Queue queue;

  Device();
  template <class T>
  T info(cl_device_info name) const {
    T value{};
    CL(clGetDeviceInfo(id, name, sizeof value, &value, nullptr));
    return value;
  }
  Queue new_queue(bool out_of_order = false) const;  // In order if the device has nothing else.
  Event user_event() const;
  Buffer buffer(const Words& content) const;
  Words read(cl_mem buffer, cl_command_queue through = nullptr) const;

  Program program(const std::string& source) const;
  cl_int try_build(cl_program program, const std::string& options = "") const;
  std::string build_log(cl_program program) const;
  Program build(Program program, const std::string& options = "") const;
  Kernel compile(const std::string& source, const std::string& options = "") const;  // Kernel "k".

  // Runs to the end. The result is the first error from the enqueue, the wait or the event.
  cl_int try_run(cl_kernel kernel, size_t global, size_t local = 0) const;
  void run(cl_kernel kernel, size_t global, size_t local = 0) const;

  // Runs a kernel of the form ramp_source() makes and checks what it wrote.
  void expect_ramp(cl_kernel kernel, cl_uint offset) const;
};

Kernel kernel_of(cl_program program, const std::string& name = "k");
Event launch(cl_command_queue queue, cl_kernel kernel, size_t global, const Events& after = {});
Event marker(cl_command_queue queue, const Events& after);
cl_int status_of(cl_event event);
void expect_equal(const Words& actual, const Words& expected);

inline void set_arg(cl_kernel kernel, cl_uint index, const Buffer& value) {
  CL(clSetKernelArg(kernel, index, sizeof(cl_mem), value.address()));
}
template <class T>
void set_arg(cl_kernel kernel, cl_uint index, const T& value) {
  CL(clSetKernelArg(kernel, index, sizeof value, &value));
}
template <class... Args>
void set_args(cl_kernel kernel, const Args&... args) {
  cl_uint index = 0;
  (set_arg(kernel, index++, args), ...);
}

// A kernel that stores 3 * i + offset in out[i]; the offset is any OpenCL C expression.
std::string ramp_source(const std::string& offset, const std::string& name = "k");

// Builds, runs and checks a ramp in a new context. Different offsets make different programs.
void expect_working(cl_uint offset = 7);

// A kernel that replaces data[i] by churned(data[i], rounds); slow when rounds is large.
extern const char* const churn_source;
cl_uint churned(cl_uint value, cl_uint rounds);
