/* A program as embedded tutorials wrote them: it insists on a GPU of the NULL platform, and it leaves a buffer mapped
 * while its kernel runs. Exits with 0 if the result is right, and with 3 if there is no GPU. */
#define CL_TARGET_OPENCL_VERSION 110
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 4096 };

static const char* source = "__kernel void square(__global int* v) { int i = get_global_id(0); v[i] *= v[i]; }";

static void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with %d\n", call, status);
  exit(status == CL_DEVICE_NOT_FOUND ? 3 : 1);
}

int main(void) {
  cl_int status;
  cl_device_id device;
  size_t range = kCount;
  int wrong = 0;

  check(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "clGetDeviceIDs");
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, &status);
  check(status, "clCreateContextFromType");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "square", &status);
  check(status, "clCreateKernel");
  cl_mem buffer = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, kCount * sizeof(cl_int), NULL, &status);
  check(status, "clCreateBuffer");
  cl_int* values = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, kCount * sizeof(cl_int), 0,
                                      NULL, NULL, &status);
  check(status, "clEnqueueMapBuffer");

  check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "clSetKernelArg");
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < kCount; i++) values[i] = i + round;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &range, NULL, 0, NULL, NULL), "clEnqueueNDRangeKernel");
    check(clFinish(queue), "clFinish");
    for (int i = 0; i < kCount; i++) wrong += values[i] != (i + round) * (i + round);
  }

  check(clEnqueueUnmapMemObject(queue, buffer, values, 0, NULL, NULL), "clEnqueueUnmapMemObject");
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  printf("%d wrong\n", wrong);
  return wrong != 0;
}
