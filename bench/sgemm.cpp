// Prints the speed of CLBlast's SGEMM on the first CPU device: the best of eight products of 1024 x 1024 matrices.
//   g++ -O1 sgemm.cpp -o sgemm -lclblast -lOpenCL
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

int main() {
  constexpr size_t n = 1024;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr))
    return std::fputs("there is no CPU device\n", stderr), 1;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::vector<float> values(n * n, 1);
  cl_mem matrices[3];
  for (cl_mem& matrix : matrices)
    matrix = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * n * sizeof(float), values.data(), nullptr);

  double best = 1e9;
  for (int round = 0; round < 8; ++round) {
    const auto start = std::chrono::steady_clock::now();
    CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, matrices[0], 0, n,
                 matrices[1], 0, n, 0, matrices[2], 0, n, &queue, nullptr);
    clFinish(queue);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, n * n * sizeof(float), values.data(), 0, nullptr, nullptr);
  if (std::count(values.begin(), values.end(), n) != n * n) return std::fputs("the product is wrong\n", stderr), 1;
  std::printf("%.1f GFLOPS\n", 2e-9 * n * n * n / best);
}
