#include "common/compute.h"

#include <cstdio>
#include <cstring>

#include "common/fail.h"

namespace apps {
namespace {

size_t preferred_gpu = 0;

void CL_CALLBACK print_reason(const char* reason, const void* /*details*/, size_t /*size*/, void* /*data*/) {
  std::fprintf(stderr, "OpenCL: %s\n", reason);
}

}  // namespace

std::vector<cl::Device> all_devices() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return {};  // The loader reports "no platform" as an error.
  }
  std::vector<cl::Device> devices;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> found;
    try {
      platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
    } catch (const cl::Error&) {
      continue;  // One broken driver must not hide the others.
    }
    const bool first = platform.getInfo<CL_PLATFORM_NAME>().starts_with("Heddle");
    devices.insert(first ? devices.begin() : devices.end(), found.begin(), found.end());
  }
  return devices;
}

void prefer_gpu(size_t number) { preferred_gpu = number; }

cl::Device choose_device(const std::string& wanted) {
  const std::vector<cl::Device> devices = all_devices();
  if (devices.empty()) fail("there is no OpenCL device; `heddle devices` says why");
  const cl_device_type type = wanted == "cpu" ? CL_DEVICE_TYPE_CPU : wanted == "gpu" ? CL_DEVICE_TYPE_GPU : 0;
  std::string labels;
  std::vector<cl::Device> matches;
  for (const cl::Device& device : devices) {
    const std::string label = label_of(device);
    if (type ? (device.getInfo<CL_DEVICE_TYPE>() & type) != 0 : strcasestr(label.c_str(), wanted.c_str()) != nullptr)
      matches.push_back(device);
    labels += "\n  " + label;
  }
  if (matches.empty()) fail("no device matches '", wanted, "'. The devices are:", labels);
  const cl::Device first = matches.front();
  std::erase_if(matches, [&](const cl::Device& device) {
    return !(device.getInfo<CL_DEVICE_TYPE>() & first.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) ||
           device.getInfo<CL_DEVICE_PLATFORM>() != first.getInfo<CL_DEVICE_PLATFORM>();
  });
  return matches.empty() ? first : matches[preferred_gpu % matches.size()];
}

std::string label_of(const cl::Device& device) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  return platform.getInfo<CL_PLATFORM_NAME>() + ": " + device.getInfo<CL_DEVICE_NAME>();
}

std::string describe(const cl::Error& error) {
  std::string text = std::string(error.what()) + " failed with OpenCL error " + std::to_string(error.err());
  if (error.err() == CL_INVALID_BUFFER_SIZE || error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE)
    text += " (the data is too large for the device)";
  if (error.err() == CL_COMPILER_NOT_AVAILABLE) text += " (the platform has no compiler)";
  if (const auto* build = dynamic_cast<const cl::BuildError*>(&error))
    for (const auto& [device, log] : build->getBuildLog()) text += "\n" + log;
  return text;
}

Compute::Compute(const cl::Device& device, const char* source, const std::string& options,
                 const cl_context_properties* properties)
    : context(device, properties, print_reason), queue(context, device), program(context, source) {
  program.build(options.c_str());
}

}  // namespace apps
