#pragma once
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <string>
#include <vector>

namespace apps {

/// Every device of every platform, Heddle's first.
std::vector<cl::Device> all_devices();

/// `wanted` is "cpu", "gpu", a part of a device's label, or empty for the first device.
cl::Device choose_device(const std::string& wanted);
/// Where several GPUs of one platform match, choose_device() takes the one with this number, counting round and round.
void prefer_gpu(size_t number);

/// "Platform: device".
std::string label_of(const cl::Device& device);

std::string describe(const cl::Error& error);

/// What every OpenCL program sets up first: a context, a queue and a built program for one device.
struct Compute {
  Compute(const cl::Device& device, const char* source, const std::string& options = "",
          const cl_context_properties* properties = nullptr);

  /// The kernel `name` with its arguments set.
  template <class... Arguments>
  cl::Kernel kernel(const char* name, const Arguments&... arguments) const {
    cl::Kernel result(program, name);
    cl_uint index = 0;
    (result.setArg(index++, arguments), ...);
    return result;
  }

  /// A buffer that starts as a copy of `values`, which must not be empty.
  template <class Container>
  cl::Buffer upload(const Container& values, cl_mem_flags flags = CL_MEM_READ_ONLY) const {
    using Value = typename Container::value_type;
    return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(Value), const_cast<Value*>(values.data())};
  }

  cl::Context context;
  cl::CommandQueue queue;
  cl::Program program;
};

}  // namespace apps
