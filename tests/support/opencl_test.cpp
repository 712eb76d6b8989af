#include "support/opencl_test.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>
#include <stdexcept>

namespace heddle::test {
namespace {

std::mutex reason_mutex;
std::string latest_reason;

void CL_CALLBACK note_reason(const char* reason, const void* /*data*/, size_t /*size*/, void* target) {
  const std::lock_guard lock(reason_mutex);
  *static_cast<std::string*>(target) = latest_reason = reason;
}

/// Runs `translator SOURCE MODULE OPTIONS`. Gives nothing if that fails.
std::string to_spirv(const char* translator, const std::string& source, const std::string& options) {
  const std::string stem = testing::TempDir() + "heddle-test-" + std::to_string(getpid());
  const std::string input = stem + ".cl", output = stem + ".spv";
  std::ofstream(input) << source;
  const char* arguments[] = {translator, input.c_str(), output.c_str(), options.c_str(), nullptr};
  pid_t child = 0;
  int status = 1;
  if (posix_spawn(&child, translator, nullptr, nullptr, const_cast<char**>(arguments), environ) == 0)
    waitpid(child, &status, 0);
  std::ifstream module(output, std::ios::binary);
  std::remove(input.c_str());
  std::remove(output.c_str());
  return status == 0 ? std::string(std::istreambuf_iterator<char>(module), {}) : "";
}

/// EXPECT_EXIT starts this program again, and an emulator does not follow by itself.
void restart_through_emulator() {
  const char* emulator = std::getenv("HEDDLE_TEST_EMULATOR");
  if (!emulator) return;
  std::vector<std::string> command = {"/usr/bin/env"};
  std::istringstream words(emulator);
  for (std::string word; std::getline(words, word, '|');) command.push_back(word);
  for (const std::string& word : testing::internal::GetArgvs()) command.push_back(word);
  testing::internal::SetInjectableArgvs(command);
}

void skip(const char* reason) { GTEST_SKIP() << reason; }

}  // namespace

void check(cl_int status, std::source_location where) {
  if (status == CL_SUCCESS) return;
  const std::lock_guard lock(reason_mutex);
  throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) + ": status " +
                           std::to_string(status) + "; the latest reason is: " + latest_reason);
}

std::string captured_output(const std::function<void()>& action) {
  struct Redirection {
    FILE* file = std::tmpfile();
    int saved = dup(STDOUT_FILENO);
    Redirection() {
      std::fflush(stdout);
      dup2(fileno(file), STDOUT_FILENO);
    }
    ~Redirection() {
      dup2(saved, STDOUT_FILENO);
      close(saved);
      std::fclose(file);
    }
  } redirection;
  action();
  std::fflush(stdout);
  std::string text(lseek(STDOUT_FILENO, 0, SEEK_END), '\0');
  text.resize(std::max<ssize_t>(pread(STDOUT_FILENO, text.data(), text.size(), 0), 0));
  return text;
}

void OpenClTest::SetUp() {
  restart_through_emulator();
  const char* wanted = std::getenv("HEDDLE_TEST_DEVICE");
  const bool gpu = wanted && std::string(wanted) == "gpu";
  ASSERT_EQ(clGetPlatformIDs(1, &platform, nullptr), CL_SUCCESS) << "set OCL_ICD_VENDORS to the build's icd folder";
  cl_int status = clGetDeviceIDs(platform, gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
  if (gpu && status == CL_DEVICE_NOT_FOUND) GTEST_SKIP() << "there is no GPU";
  check(status);
  check(open_context(nullptr));
}

cl_int OpenClTest::open_context(const cl_context_properties* properties) {
  cl_int status = CL_SUCCESS;
  cl_context opened = clCreateContext(properties, 1, &device, note_reason, &last_reason_, &status);
  if (!opened) return status;
  context = keep(opened, clReleaseContext);
  queue = keep(clCreateCommandQueueWithProperties(context, device, nullptr, &status), clReleaseCommandQueue);
  return status;
}

void OpenClTest::TearDown() {
  for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
}

void OpenClTest::release_kept() {
  constexpr size_t kContextAndQueue = 2;
  for (; cleanups_.size() > kContextAndQueue; cleanups_.pop_back()) cleanups_.back()();
}

cl_program OpenClTest::program_from(const std::string& source) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program program = keep(clCreateProgramWithSource(context, 1, &text, nullptr, &status), clReleaseProgram);
  check(status);
  return program;
}

cl_program OpenClTest::build(const std::string& source, const std::string& options) {
  if (const char* translator = std::getenv("HEDDLE_TEST_SPIRV")) {
    const std::string module = to_spirv(translator, source, options);
    if (!module.empty()) {
      cl_int status = CL_SUCCESS;
      cl_program program =
          keep(clCreateProgramWithIL(context, module.data(), module.size(), &status), clReleaseProgram);
      check(status);
      return build(program, options);
    }
    skip("the translator cannot make SPIR-V of a kernel");
  }
  cl_program program = build(program_from(source), options);
  // For the tests that compile the same kernels for a GPU.
  if (const char* folder = std::getenv("HEDDLE_TEST_SOURCES")) {
    const std::string stem = std::string(folder) + "/" + std::to_string(std::hash<std::string>()(source + options));
    std::ofstream(stem + ".cl") << source;
    std::ofstream(stem + ".options") << options;
  }
  return program;
}

cl_program OpenClTest::build(cl_program program, const std::string& options) {
  if (clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
    throw std::runtime_error("the build failed:\n" + build_log(program));
  return program;
}

std::string OpenClTest::build_log(cl_program program) const {
  const auto query = [&](cl_program handle, cl_uint name, size_t size, void* value, size_t* size_ret) {
    return clGetProgramBuildInfo(handle, device, name, size, value, size_ret);
  };
  return info<std::string>(query, program, CL_PROGRAM_BUILD_LOG);
}

cl_kernel OpenClTest::kernel(cl_program program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  cl_kernel made = keep(clCreateKernel(program, name.c_str(), &status), clReleaseKernel);
  check(status);
  return made;
}

cl_mem OpenClTest::buffer_of(const void* bytes, size_t size, cl_mem_flags flags) {
  if (bytes && !(flags & CL_MEM_USE_HOST_PTR)) flags |= CL_MEM_COPY_HOST_PTR;
  cl_int status = CL_SUCCESS;
  cl_mem made = keep(clCreateBuffer(context, flags, size, const_cast<void*>(bytes), &status), clReleaseMemObject);
  check(status);
  return made;
}

cl_mem OpenClTest::image(cl_image_format format, cl_image_desc shape, const void* texels, cl_mem_flags flags) {
  if (texels && !(flags & CL_MEM_USE_HOST_PTR)) flags |= CL_MEM_COPY_HOST_PTR;
  cl_int status = CL_SUCCESS;
  cl_mem made =
      keep(clCreateImage(context, flags, &format, &shape, const_cast<void*>(texels), &status), clReleaseMemObject);
  check(status);
  return made;
}

cl_sampler OpenClTest::sampler(bool normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
  cl_int status = CL_SUCCESS;
  cl_sampler made = keep(clCreateSampler(context, normalized, addressing, filter, &status), clReleaseSampler);
  check(status);
  return made;
}

cl_int OpenClTest::enqueue(cl_kernel kernel, const Range& range, cl_event* event) {
  const auto or_null = [](const std::vector<size_t>& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
  return clEnqueueNDRangeKernel(queue, kernel, range.global.size(), or_null(range.offset), range.global.data(),
                                or_null(range.local), 0, nullptr, event);
}

std::vector<uint32_t> OpenClTest::sub_group_sizes() const {
  size_t sizes[8] = {}, bytes = 0;
  check(clGetDeviceInfo(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
  return {sizes, sizes + bytes / sizeof sizes[0]};
}

bool OpenClTest::has_extension(const std::string& name) const {
  return (" " + info<std::string>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS) + " ").find(" " + name + " ") !=
         std::string::npos;
}

}  // namespace heddle::test
