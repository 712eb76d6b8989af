#include "devices/cuda/driver.h"

#include <dlfcn.h>

#include "support/format.h"

namespace heddle::cuda {
namespace {

Driver loaded;

/// Returns the name of a symbol that is missing, or null.
const char* bind_all(void* library) {
  const char* missing = nullptr;
  const auto bind = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (!function) missing = name;
  };
  bind(loaded.init, "cuInit");
  bind(loaded.error_name, "cuGetErrorName");
  bind(loaded.error_text, "cuGetErrorString");
  bind(loaded.device_count, "cuDeviceGetCount");
  bind(loaded.device, "cuDeviceGet");
  bind(loaded.device_name, "cuDeviceGetName");
  bind(loaded.device_uuid, "cuDeviceGetUuid");
  bind(loaded.device_memory, "cuDeviceTotalMem_v2");
  bind(loaded.device_attribute, "cuDeviceGetAttribute");
  bind(loaded.create_context, "cuCtxCreate_v2");
  bind(loaded.push_context, "cuCtxPushCurrent_v2");
  bind(loaded.pop_context, "cuCtxPopCurrent_v2");
  bind(loaded.memory_info, "cuMemGetInfo_v2");
  bind(loaded.allocate, "cuMemAlloc_v2");
  bind(loaded.allocate_managed, "cuMemAllocManaged");
  bind(loaded.allocate_pinned, "cuMemHostAlloc");
  bind(loaded.free, "cuMemFree_v2");
  bind(loaded.free_pinned, "cuMemFreeHost");
  bind(loaded.copy, "cuMemcpyAsync");
  bind(loaded.copy_2d, "cuMemcpy2DAsync_v2");
  bind(loaded.fill_bytes, "cuMemsetD8Async");
  bind(loaded.fill_words, "cuMemsetD32Async");
  bind(loaded.create_stream, "cuStreamCreate");
  bind(loaded.destroy_stream, "cuStreamDestroy_v2");
  bind(loaded.query_stream, "cuStreamQuery");
  bind(loaded.create_event, "cuEventCreate");
  bind(loaded.destroy_event, "cuEventDestroy_v2");
  bind(loaded.record_event, "cuEventRecord");
  bind(loaded.query_event, "cuEventQuery");
  bind(loaded.elapsed_milliseconds, "cuEventElapsedTime");
  bind(loaded.load_module, "cuModuleLoadDataEx");
  bind(loaded.unload_module, "cuModuleUnload");
  bind(loaded.find_function, "cuModuleGetFunction");
  bind(loaded.set_function_attribute, "cuFuncSetAttribute");
  bind(loaded.launch, "cuLaunchKernel");

  // Heddle can do without these, or without the commands that need them.
  const auto bind_if_present = [&]<class... Parameters>(Result (*&function)(Parameters...), const char* name) {
    if (void* found = dlsym(library, name)) function = reinterpret_cast<decltype(+function)>(found);
    if (!function) function = [](Parameters...) { return Result::kNotSupported; };
  };
  bind_if_present(loaded.device_uuid, "cuDeviceGetUuid_v2");  // Only this tells the MIG instances of a card apart.
  bind_if_present(loaded.wait_for_event, "cuStreamWaitEvent");
  bind_if_present(loaded.load_library, "cuLibraryLoadData");
  bind_if_present(loaded.module_of_library, "cuLibraryGetModule");
  bind_if_present(loaded.unload_library, "cuLibraryUnload");
  bind_if_present(loaded.create_texture, "cuTexObjectCreate");
  bind_if_present(loaded.destroy_texture, "cuTexObjectDestroy");
  bind_if_present(loaded.begin_capture, "cuStreamBeginCapture_v2");
  bind_if_present(loaded.end_capture, "cuStreamEndCapture");
  bind_if_present(loaded.instantiate_graph, "cuGraphInstantiateWithFlags");
  bind_if_present(loaded.destroy_graph, "cuGraphDestroy");
  bind_if_present(loaded.destroy_runnable_graph, "cuGraphExecDestroy");
  bind_if_present(loaded.launch_graph, "cuGraphLaunch");
  return missing;
}

}  // namespace

std::string load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return format("NVIDIA's driver is not installed ({})", dlerror());
  if (const char* missing = bind_all(library)) return format("NVIDIA's driver is too old: it has no {}", missing);
  const Result result = loaded.init(0);
  if (result == Result::kNoDevice) return "NVIDIA's driver finds no card, or CUDA_VISIBLE_DEVICES hides them all";
  return result == Result::kSuccess ? "" : format("NVIDIA's driver does not start: {}", describe(result));
}

const Driver& driver() { return loaded; }

int attribute(int device, Attribute name) {
  int value = 0;
  loaded.device_attribute(&value, name, device);
  return value;
}

std::string describe(Result result) {
  const char *name = nullptr, *text = nullptr;
  loaded.error_name(result, &name);
  loaded.error_text(result, &text);
  return name && text ? format("{} ({})", name, text) : format("CUDA error {}", static_cast<int>(result));
}

}  // namespace heddle::cuda
