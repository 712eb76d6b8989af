// A stand-in for libcuda: three cards, of which the second is compute-prohibited. Streams are threads and copies are
// real, but a kernel only takes time (`held`), faults (`faulty`) or does nothing.
#include "stand_in.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "devices/cuda/driver.h"

StandIn stand_in;

namespace {

constexpr int kOutOfMemory = 2, kDeinitialised = 4, kNotReady = 600, kIllegalAddress = 700;
constexpr size_t kCardBytes = size_t{1} << 40;
using Work = std::deque<std::function<void()>>;
using Event = std::shared_ptr<std::atomic<bool>>;

std::atomic<int> failure;
std::mutex lock;  // The driver's own: cuMemFree holds it while it waits.
auto& sizes = *new std::map<void*, size_t>;

void wait_until(const std::function<bool()>& done) {
  while (!done()) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

struct Stream {
  Work work;
  Work* captured = nullptr;

  int add(std::function<void()> step) {
    const std::lock_guard guard(lock);
    (captured ? *captured : work).push_back(std::move(step));
    if (!captured && work.size() == 1) std::thread([this] { run(); }).detach();
    return failure;
  }
  void run() {
    for (std::unique_lock guard(lock); !work.empty(); work.pop_front()) {
      const auto& step = work.front();
      guard.unlock();
      step();
      guard.lock();
    }
  }
};

template <class T>
int give(T* place, std::type_identity_t<T> value) {
  *place = value;
  return 0;
}

int state(bool is_ready) { return failure != 0 ? failure.load() : is_ready ? 0 : kNotReady; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define API extern "C" [[gnu::visibility("default")]] int
#define SUCCEEDS(name) \
  API name() { return 0; }

API cuInit() {
  return std::atexit([] {
    failure = kDeinitialised;
    std::this_thread::sleep_for(std::chrono::milliseconds(30));  // So that a watcher notices.
  });
}
API cuGetErrorName(int code, const char** name) { return give(name, code == kOutOfMemory ? "OUT_OF_MEMORY" : "OTHER"); }
API cuGetErrorString(int /*code*/, const char** text) { return give(text, "from the stand-in"); }
API cuDeviceGetCount(int* count) { return give(count, 3); }
API cuDeviceGet(int* device, int ordinal) { return give(device, ordinal); }
API cuDeviceGetName(char* name, int /*size*/, int device) { return give(name, static_cast<char>('A' + device)); }
SUCCEEDS(cuDeviceGetUuid)
API cuDeviceGetUuid_v2(char* uuid, int device) { return give(uuid, static_cast<char>(1 + device)); }
API cuDeviceTotalMem_v2(size_t* bytes) { return give(bytes, kCardBytes); }
API cuDeviceGetAttribute(int* value, heddle::cuda::Attribute name, int device) {
  using enum heddle::cuda::Attribute;
  std::map<heddle::cuda::Attribute, int> all = {{kClockKilohertz, 2'000'000},
                                                {kCapabilityMajor, 9},
                                                {kMultiprocessors, 132},
                                                {kUnifiedAddressing, 1},
                                                {kMostSharedBytes, 227 << 10},
                                                {kPciBus, 0x40 + device},
                                                {kComputeMode, device == 1 ? heddle::cuda::kComputeProhibited : 0}};
  return give(value, all[name]);
}
SUCCEEDS(cuCtxCreate_v2)
SUCCEEDS(cuCtxPushCurrent_v2)
SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuMemGetInfo_v2)

API cuMemAlloc_v2(void** address, size_t bytes) {
  const std::lock_guard guard(lock);
  size_t used = bytes;
  for (const auto& each : sizes) used += each.second;
  if (used > kCardBytes) return kOutOfMemory;
  *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  sizes[*address] = bytes;
  return 0;
}
API cuMemFree_v2(void* address) {
  const std::lock_guard guard(lock);
  wait_until([] { return stand_in.running == 0; });
  ++stand_in.frees;
  return munmap(address, sizes.extract(address).mapped());
}
API cuMemAllocManaged(void** address, size_t bytes) { return cuMemAlloc_v2(address, bytes); }
API cuMemHostAlloc(void** address, size_t bytes) { return cuMemAlloc_v2(address, bytes); }
API cuMemFreeHost(void* address) { return cuMemFree_v2(address); }

API cuMemcpyAsync(void* to, char* from, size_t bytes, Stream* stream) {
  std::unique_lock guard(lock);
  const auto after = sizes.upper_bound(from);
  const bool is_pageable =
      after == sizes.begin() || from >= static_cast<char*>(std::prev(after)->first) + std::prev(after)->second;
  guard.unlock();
  if (is_pageable)
    return stream->add([to, copy = std::string(from, bytes)] { std::memcpy(to, copy.data(), copy.size()); });
  return stream->add([=] { std::memcpy(to, from, bytes); });
}
API cuMemcpy2DAsync_v2() { return static_cast<int>(heddle::cuda::Result::kNotSupported); }
API cuMemsetD8Async(char* to, char value, size_t count, Stream* stream) {
  return stream->add([=] { std::fill_n(to, count, value); });
}
API cuMemsetD32Async(int* to, int value, size_t count, Stream* stream) {
  return stream->add([=] { std::fill_n(to, count, value); });
}

API cuStreamCreate(Stream** stream) { return give(stream, new Stream); }
SUCCEEDS(cuStreamDestroy_v2)
API cuStreamQuery(Stream* stream) {
  const std::lock_guard guard(lock);
  return state(stream->work.empty());
}
API cuStreamWaitEvent(Stream* stream, Event* event) {
  return stream->add([reached = *event] { wait_until([&] { return reached->load(); }); });
}
API cuEventCreate(Event** event) { return give(event, new Event); }
SUCCEEDS(cuEventDestroy_v2)
API cuEventRecord(Event* event, Stream* stream) {
  return stream->add([reached = *event = std::make_shared<std::atomic<bool>>()] { *reached = true; });
}
API cuEventQuery(Event* event) { return state(**event); }
API cuEventElapsedTime(float* milliseconds) { return give(milliseconds, 0.1F); }

SUCCEEDS(cuModuleLoadDataEx)
SUCCEEDS(cuLibraryGetModule)
SUCCEEDS(cuLibraryUnload)
API cuLibraryLoadData(void** library) {
  *library = &stand_in;
  if (!stand_in.compiles_slowly) return 0;
  // As the real compiler's static objects do, whenever a new part of it runs.
  std::atexit([] {
    if (stand_in.compiling > 0) _exit(4);
  });
  ++stand_in.compiling;
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  --stand_in.compiling;
  return 0;
}
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuFuncSetAttribute)
API cuModuleGetFunction(std::string** function, void* /*module*/, const char* name) {
  return give(function, new std::string(name));
}
API cuLaunchKernel(const std::string* name, int /*x*/, int /*y*/, int /*z*/, int /*block_x*/, int /*block_y*/,
                   int /*block_z*/, int /*shared*/, Stream* stream) {
  ++stand_in.launches;
  stream->add([name] {
    ++stand_in.running;
    if (*name == "cl_held") wait_until([] { return !stand_in.is_holding; });
    if (*name == "cl_faulty") failure = kIllegalAddress;
    --stand_in.running;
  });
  return 0;
}
API cuTexObjectCreate(uint64_t* texture) { return give(texture, ++stand_in.textures); }

API cuStreamBeginCapture_v2(Stream* stream) { return give(&stream->captured, new Work); }
API cuStreamEndCapture(Stream* stream, Work** graph) { return give(graph, std::exchange(stream->captured, nullptr)); }
API cuGraphInstantiateWithFlags(Work** runnable, Work* graph) { return give(runnable, graph); }
API cuGraphLaunch(const Work* graph, Stream* stream) {
  ++stand_in.graph_launches;
  for (const auto& step : *graph) stream->add(step);
  return 0;
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
