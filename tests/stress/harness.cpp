#include "harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

// ---- Scenarios and verdicts

// Lives in shared memory, so the parent can read it however the child ended.
struct Child::Report {
  char step[200];
  char note[200];
  char failure[1500];
  bool finished;
};

static Child::Report* own_report;

std::vector<Scenario>& scenarios() {
  static std::vector<Scenario> all;
  return all;
}

bool add_scenario(const char* file, const char* name, Basis basis, void (*body)()) {
  std::string subject = basename(file);
  scenarios().push_back({subject.substr(0, subject.find('.')) + "/" + name, basis, body});
  return true;
}

std::string format(const char* pattern, ...) {
  char text[4096];
  va_list args;
  va_start(args, pattern);
  vsnprintf(text, sizeof text, pattern, args);
  va_end(args);
  return text;
}

void fail(const char* pattern, ...) {
  va_list args;
  va_start(args, pattern);
  if (own_report) {
    vsnprintf(own_report->failure, sizeof own_report->failure, pattern, args);
  } else {
    vfprintf(stderr, pattern, args);
    fputc('\n', stderr);
  }
  va_end(args);
  _exit(2);
}

void step(const std::string& text) { snprintf(own_report->step, sizeof own_report->step, "%s", text.c_str()); }
void note(const std::string& text) { snprintf(own_report->note, sizeof own_report->note, "%s", text.c_str()); }

void mark_finished() {
  step("process exit");
  own_report->finished = true;
}

void check(cl_int status, const char* call) {
  REQUIRE(status == CL_SUCCESS, "%.*s returned %d", int(strcspn(call, "(")), call, status);
}

// ---- Processes and time

double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

void pause_for(double seconds) {
  timespec left{time_t(seconds), long((seconds - time_t(seconds)) * 1e9)};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

double scaled(double seconds) {
  static const double factor = getenv("STRESS_TIME_FACTOR") ? atof(getenv("STRESS_TIME_FACTOR")) : 1;
  REQUIRE(factor > 0, "STRESS_TIME_FACTOR must be a positive number");
  return seconds * factor;
}

bool eventually(double seconds, const std::function<bool()>& condition) {
  for (double deadline = now() + scaled(seconds); !condition(); pause_for(0.001))
    if (now() > deadline) return false;
  return true;
}

void* shared_memory(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(memory != MAP_FAILED, "cannot test: mmap: %s", strerror(errno));
  return memory;
}

Child::Child(const std::function<void()>& body) : report_(static_cast<Report*>(shared_memory(sizeof(Report)))) {
  fflush(nullptr);
  pid_ = fork();
  REQUIRE(pid_ >= 0, "cannot test: fork: %s", strerror(errno));
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // Nothing may outlive the runner, which guards the memory.
  own_report = report_;
  body();
  mark_finished();
  exit(0);
}

bool Child::running() {
  ended_ = ended_ || waitpid(pid_, &status_, WNOHANG) == pid_;
  return !ended_;
}

void Child::stop(const std::string& reason) {
  if (!running()) return;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
  }
  ended_ = true;
  stopped_for_ = reason;
}

std::string Child::wait(double seconds) {
  if (!eventually(seconds, [&] { return !running(); })) stop(format("timeout after %g s", scaled(seconds)));
  if (report_->failure[0]) return report_->failure;
  std::string where = report_->step[0] ? format(" in %s", report_->step) : "";
  if (!stopped_for_.empty()) return stopped_for_ + where;
  if (WIFSIGNALED(status_)) return format("signal %d (%s)", WTERMSIG(status_), strsignal(WTERMSIG(status_))) + where;
  if (WEXITSTATUS(status_) != 0 || !report_->finished) return format("exit(%d)", WEXITSTATUS(status_)) + where;
  return "";
}

std::string Child::remark() const { return report_->note; }

void in_child(const std::string& what, const std::function<void()>& body) {
  step(what);
  std::string failure = Child(body).wait();
  REQUIRE(failure.empty(), "%s: %s", what.c_str(), failure.c_str());
}

void run_cases(const std::vector<Case>& cases, double seconds_each) {
  std::string failures, notes;
  size_t started = 0, failed = 0;
  for (const Case& one : cases) {
    step(one.name);
    use_cache(make_directory(format("cache-%zu", started++)));
    Child child(one.body);
    std::string failure = child.wait(seconds_each);
    if (!failure.empty()) failures += (failed++ ? "; " : "") + one.name + ": " + failure;
    if (!child.remark().empty()) notes += (notes.empty() ? "" : "; ") + one.name + ": " + child.remark();
  }
  REQUIRE(failed == 0, "%zu of %zu cases: %s", failed, cases.size(), failures.c_str());
  note(notes);
}

// ---- Files

std::string read_file(const std::string& path) {
  std::string content;
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return content;
  char block[16384];
  for (ssize_t size; (size = read(file, block, sizeof block)) > 0;) content.append(block, size);
  close(file);
  return content;
}

void write_file(const std::string& path, const std::string& content) {
  FILE* file = fopen(path.c_str(), "wb");
  REQUIRE(file && fwrite(content.data(), 1, content.size(), file) == content.size() && fclose(file) == 0,
          "cannot test: writing %s: %s", path.c_str(), strerror(errno));
}

std::string make_directory(const std::string& path) {
  char absolute[PATH_MAX];
  mkdir(path.c_str(), 0700);
  REQUIRE(realpath(path.c_str(), absolute), "cannot test: making %s: %s", path.c_str(), strerror(errno));
  return absolute;
}

std::vector<std::string> entries_of(const std::string& directory) {
  std::vector<std::string> names;
  if (DIR* listing = opendir(directory.c_str())) {
    while (dirent* entry = readdir(listing))
      if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) names.push_back(entry->d_name);
    closedir(listing);
  }
  return names;
}

std::vector<std::string> files_under(const std::string& directory) {
  std::vector<std::string> files;
  for (const std::string& name : entries_of(directory)) {
    std::string path = directory + "/" + name;
    struct stat kind;
    if (lstat(path.c_str(), &kind) != 0) continue;
    if (S_ISREG(kind.st_mode)) files.push_back(path);
    if (S_ISDIR(kind.st_mode))
      for (const std::string& inner : files_under(path)) files.push_back(inner);
  }
  return files;
}

std::string built_file(const std::string& name) {
  char runner[PATH_MAX];
  REQUIRE(realpath("/proc/self/exe", runner), "cannot test: locating the runner: %s", strerror(errno));
  return std::string(runner, strrchr(runner, '/') + 1) + name;
}

void use_cache(const std::string& directory) {
  for (const char* variable : {"HOME", "XDG_CACHE_HOME", "POCL_CACHE_DIR"}) setenv(variable, directory.c_str(), 1);
}

std::string captured_output(const std::function<void()>& body) {
  fflush(stdout);
  int original = dup(STDOUT_FILENO);
  int file = open("captured", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dup2(file, STDOUT_FILENO);
  close(file);
  body();
  fflush(stdout);
  dup2(original, STDOUT_FILENO);
  close(original);
  return read_file("captured");
}

// ---- OpenCL

// Calls a function whose last parameter receives its error code.
#define CREATE(function, ...)                     \
  [&] {                                           \
    cl_int status;                                \
    auto object = function(__VA_ARGS__, &status); \
    check(status, #function);                     \
    return object;                                \
  }()

Device::Device() {
  cl_platform_id platform;
  CL(clGetPlatformIDs(1, &platform, nullptr));
  CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr));
  context = CREATE(clCreateContext, nullptr, 1, &id, nullptr, nullptr);
  queue = new_queue();
}

Queue Device::new_queue(bool out_of_order) const {
  cl_command_queue_properties wanted = out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
  cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, wanted & info<cl_command_queue_properties>(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES), 0};
  return CREATE(clCreateCommandQueueWithProperties, context, id, properties);
}

Event Device::user_event() const { return CREATE(clCreateUserEvent, context); }

Buffer Device::buffer(const Words& content) const {
  return CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, content.size() * sizeof(cl_uint),
                const_cast<cl_uint*>(content.data()));
}

Words Device::read(cl_mem buffer, cl_command_queue through) const {
  size_t bytes;
  CL(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr));
  Words content(bytes / sizeof(cl_uint));
  if (!through) through = queue;
  CL(clEnqueueReadBuffer(through, buffer, CL_TRUE, 0, bytes, content.data(), 0, nullptr, nullptr));
  return content;
}

Program Device::program(const std::string& source) const {
  const char* text = source.c_str();
  size_t length = source.size();
  return CREATE(clCreateProgramWithSource, context, 1, &text, &length);
}

cl_int Device::try_build(cl_program program, const std::string& options) const {
  return clBuildProgram(program, 1, &id, options.c_str(), nullptr, nullptr);
}

std::string Device::build_log(cl_program program) const {
  size_t size = 0;
  CL(clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size));
  std::string log(size + 1, '\0');
  CL(clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr));
  return log.substr(0, log.find('\0'));
}

Program Device::build(Program program, const std::string& options) const {
  if (cl_int status = try_build(program, options)) {
    std::string log = build_log(program);
    fprintf(stderr, "%s\n", log.c_str());
    size_t error = log.find("error");
    fail("clBuildProgram returned %d: %.120s", status, log.c_str() + (error == log.npos ? 0 : error));
  }
  return program;
}

Kernel Device::compile(const std::string& source, const std::string& options) const {
  return kernel_of(build(program(source), options));
}

cl_int Device::try_run(cl_kernel kernel, size_t global, size_t local) const {
  Event event;
  cl_int status =
      clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, local ? &local : nullptr, 0, nullptr, event.receive());
  if (status == CL_SUCCESS) status = clFinish(queue);
  if (status == CL_SUCCESS) status = status_of(event);
  REQUIRE(status <= 0, "a command still has status %d after clFinish", status);
  return status;
}

void Device::run(cl_kernel kernel, size_t global, size_t local) const {
  check(try_run(kernel, global, local), "running the kernel");
}

void Device::expect_ramp(cl_kernel kernel, cl_uint offset) const {
  Words expected(64);
  Buffer out = buffer(expected);
  for (cl_uint i = 0; i < expected.size(); ++i) expected[i] = 3 * i + offset;
  set_args(kernel, out);
  run(kernel, expected.size());
  expect_equal(read(out), expected);
}

Kernel kernel_of(cl_program program, const std::string& name) { return CREATE(clCreateKernel, program, name.c_str()); }

Event launch(cl_command_queue queue, cl_kernel kernel, size_t global, const Events& after) {
  Event event;
  CL(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, nullptr, after.size(),
                            after.empty() ? nullptr : after.data(), event.receive()));
  return event;
}

Event marker(cl_command_queue queue, const Events& after) {
  Event event;
  CL(clEnqueueMarkerWithWaitList(queue, after.size(), after.empty() ? nullptr : after.data(), event.receive()));
  return event;
}

cl_int status_of(cl_event event) {
  cl_int status;
  CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

void expect_equal(const Words& actual, const Words& expected) {
  REQUIRE(actual.size() == expected.size(), "%zu values, expected %zu", actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i)
    REQUIRE(actual[i] == expected[i], "wrong value at [%zu]: %#x, expected %#x", i, actual[i], expected[i]);
}

std::string ramp_source(const std::string& offset, const std::string& name) {
  return "kernel void " + name + "(global uint* out) {\n" +
         "    uint i = get_global_id(0);\n"
         "    out[i] = 3 * i + (" +
         offset + ");\n}\n";
}

void expect_working(cl_uint offset) {
  Device device;
  device.expect_ramp(device.compile(ramp_source(std::to_string(offset))), offset);
}

const char* const churn_source = R"(
    kernel void k(global uint* data, uint rounds) {
        uint x = data[get_global_id(0)];
        for (uint r = 0; r < rounds; ++r) x = (x ^ (x >> 7)) * 40503u + 1;
        data[get_global_id(0)] = x;
    })";

cl_uint churned(cl_uint value, cl_uint rounds) {
  while (rounds--) value = (value ^ (value >> 7)) * 40503u + 1;
  return value;
}
