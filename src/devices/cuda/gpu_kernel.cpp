#include "devices/cuda/gpu_kernel.h"

#include <algorithm>

namespace heddle::cuda {
namespace {

constexpr Extent kLargestGrid = {INT32_MAX, 65535, 65535};

}  // namespace

GpuKernel::GpuKernel(Session& session, const protocol::KernelInfo& kernel, const protocol::KernelCode& code,
                     int most_shared_bytes)
    : session_(session), fixed_bytes_(code.fixed_bytes), width_(std::max(code.width, 1U)) {
  const Session::Scope scope(session_);
  char log[2048] = {};
  int names[] = {kJitErrorLog, kJitErrorLogBytes};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
  Result result = driver().load_module(&module_, code.image.c_str(), std::size(names), names, values);
  if (result == Result::kSuccess) {
    result = driver().find_function(&function_, module_, protocol::gpu_entry_name(kernel.name).c_str());
    if (result == Result::kSuccess)
      result = driver().set_function_attribute(function_, kMostDynamicSharedBytes, most_shared_bytes);
    if (result != Result::kSuccess) driver().unload_module(module_);
  }
  session_.check(result, format("load kernel '{}'{}", kernel.name, *log ? format(" ({})", log) : ""));
}

GpuKernel::~GpuKernel() {
  const Session::Scope scope(session_);
  driver().unload_module(module_);
}

void GpuKernel::start(const KernelLaunch& launch, const protocol::Launch& description, char* arguments,
                      StreamHandle stream) const {
  protocol::GpuLaunch header{description, {}};
  uint64_t *const size = header.launch.local_size, *const count = header.launch.group_count,
                  *const first = header.first_group;
  if (launch_class.local_size[0] != 0) {
    std::ranges::copy(protocol::gpu_group_size(launch_class, launch.kernel.observes_groups, width_), size);
    for (size_t d = 0; d < 3; ++d) count[d] = (description.global_size[d] - 1) / size[d] + 1;
  }
  const auto threads = static_cast<unsigned>(size[0] * size[1] * size[2] / width_);
  const auto grid = [&](size_t d) { return static_cast<unsigned>(std::min(count[d] - first[d], kLargestGrid[d])); };
  void* parameters[] = {&header, arguments};
  for (first[2] = 0; first[2] < count[2]; first[2] += kLargestGrid[2])
    for (first[1] = 0; first[1] < count[1]; first[1] += kLargestGrid[1])
      for (first[0] = 0; first[0] < count[0]; first[0] += kLargestGrid[0]) {
        const Result result = driver().launch(function_, grid(0), grid(1), grid(2), threads, 1, 1, shared_bytes(launch),
                                              stream, parameters, nullptr);
        if (result != Result::kSuccess) session_.check(result, format("launch kernel '{}'", launch.kernel.name));
      }
}

}  // namespace heddle::cuda
