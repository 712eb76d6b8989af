// A plug-in host: it opens the ICD loader, runs a kernel and closes the loader, again and again.
// It is a program of its own because the runner links the loader and so can never unload it.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <thread>

namespace {

void require(bool condition, const char* problem) {
  if (condition) return;
  fprintf(stderr, "%s\n", problem);
  _exit(1);
}

#define CALL(function, ...) reinterpret_cast<decltype(&function)>(dlsym(loader, #function))(__VA_ARGS__)

void use_once(cl_uint value) {
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  require(loader, "cannot test: no libOpenCL.so.1");
  cl_platform_id platform;
  cl_device_id device;
  require(CALL(clGetPlatformIDs, 1, &platform, nullptr) == CL_SUCCESS, "no platform");
  require(CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS, "no device");

  // An error in any of these calls shows as a wrong result.
  const char* source = "kernel void k(global uint* x) { *x += 1; }";
  size_t one = 1;
  cl_uint result = 0;
  cl_context context = CALL(clCreateContext, nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = CALL(clCreateCommandQueueWithProperties, context, device, nullptr, nullptr);
  cl_mem buffer = CALL(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
  cl_program program = CALL(clCreateProgramWithSource, context, 1, &source, nullptr, nullptr);
  CALL(clBuildProgram, program, 1, &device, "", nullptr, nullptr);
  cl_kernel kernel = CALL(clCreateKernel, program, "k", nullptr);
  CALL(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
  CALL(clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
  CALL(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr);
  require(result == value + 1, "wrong result");

  CALL(clReleaseKernel, kernel);
  CALL(clReleaseProgram, program);
  CALL(clReleaseMemObject, buffer);
  CALL(clReleaseCommandQueue, queue);
  CALL(clReleaseContext, context);
  require(dlclose(loader) == 0, "dlclose failed");
  usleep(20000);  // Lets a thread that was left behind run into unmapped code.
}

long threads_and_files() {
  using Listing = std::filesystem::directory_iterator;
  return std::distance(Listing("/proc/self/task"), {}) + std::distance(Listing("/proc/self/fd"), {});
}

}  // namespace

int main() {
  long halfway = 0;
  for (cl_uint round = 1; round <= 20; ++round) {
    // A thread that ends after dlclose also runs the driver's thread-local destructors.
    round % 2 ? use_once(round) : std::thread(use_once, round).join();
    if (round == 10) halfway = threads_and_files();
  }
  require(threads_and_files() - halfway < 10, "every round leaves a thread or an open file behind");
}
