#pragma once
#include <cstddef>
#include <cstdint>
#include <string>

/// The part of the CUDA driver API that Heddle uses, declared here so that building needs no CUDA toolkit. Numbers and
/// layouts are those of the Driver API reference, which keeps them fixed for a symbol's name.
namespace heddle::cuda {

enum class Result : int { kSuccess = 0, kOutOfMemory = 2, kNoDevice = 100, kNotReady = 600, kNotSupported = 801 };

using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using LibraryHandle = struct OpaqueLibrary*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using RunnableGraphHandle = struct OpaqueRunnableGraph*;

enum class Attribute : int {
  kRegistersPerBlock = 12,
  kClockKilohertz = 13,
  kMultiprocessors = 16,
  kKernelTimeout = 17,
  kIntegrated = 18,
  kComputeMode = 20,
  kErrorCorrection = 32,
  kPciBus = 33,
  kPciDevice = 34,
  kCacheBytes = 38,
  kCopyEngines = 40,
  kUnifiedAddressing = 41,
  kPciDomain = 50,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kConcurrentManagedAccess = 89,
  kMostSharedBytes = 97,
};

inline constexpr int kComputeProhibited = 2;
inline constexpr int kRelaxedCapture = 2;
inline constexpr unsigned kNonBlockingStream = 1;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr unsigned kAttachGlobally = 1;
inline constexpr unsigned kPortableAndMapped = 3;
inline constexpr int kMostDynamicSharedBytes = 8;  ///< A function's attribute.
inline constexpr int kJitErrorLog = 5;
inline constexpr int kJitErrorLogBytes = 6;

/// CUDA_MEMCPY2D, with both sides given as unified addresses.
struct Copy2d {
  struct Side {
    size_t x = 0, y = 0;
    int memory_type = 4;
    void* host = nullptr;
    uint64_t address = 0;
    void* array = nullptr;
    size_t pitch = 0;
  } from, to;
  size_t width = 0, height = 0;
};

/// CUDA_RESOURCE_DESC, for rows in ordinary memory.
struct TextureMemory {
  int type = 3;
  uint64_t address = 0;
  int format = 0;
  unsigned channels = 0;
  size_t width = 0, height = 0, pitch = 0;
  int reserved[22] = {};
  unsigned flags = 0;
};

/// CUDA_TEXTURE_DESC
struct TextureSampling {
  static constexpr int kToEdge = 1, kToBorder = 3;
  static constexpr unsigned kAsIntegers = 1;

  int addressing[3] = {};
  int is_linear = 0;
  unsigned flags = 0;
  int unused[21] = {};
};

struct Driver {
  Result (*init)(unsigned flags);
  Result (*error_name)(Result, const char** name);
  Result (*error_text)(Result, const char** text);
  Result (*device_count)(int* count);
  Result (*device)(int* device, int ordinal);
  Result (*device_name)(char* name, int size, int device);
  Result (*device_uuid)(void* sixteen_bytes, int device);
  Result (*device_memory)(size_t* bytes, int device);
  Result (*device_attribute)(int* value, Attribute, int device);

  Result (*create_context)(ContextHandle*, unsigned flags, int device);
  Result (*push_context)(ContextHandle);
  Result (*pop_context)(ContextHandle*);

  Result (*memory_info)(size_t* free, size_t* total);
  Result (*allocate)(uint64_t* address, size_t bytes);
  Result (*allocate_managed)(uint64_t* address, size_t bytes, unsigned flags);
  Result (*allocate_pinned)(void** address, size_t bytes, unsigned flags);
  Result (*free)(uint64_t address);
  Result (*free_pinned)(void* address);
  Result (*copy)(uint64_t to, uint64_t from, size_t bytes, StreamHandle);
  Result (*copy_2d)(const Copy2d*, StreamHandle);
  Result (*fill_bytes)(uint64_t to, unsigned char value, size_t count, StreamHandle);
  Result (*fill_words)(uint64_t to, unsigned value, size_t count, StreamHandle);

  Result (*create_stream)(StreamHandle*, unsigned flags);
  Result (*destroy_stream)(StreamHandle);
  Result (*query_stream)(StreamHandle);
  Result (*wait_for_event)(StreamHandle, EventHandle, unsigned flags);
  Result (*create_event)(EventHandle*, unsigned flags);
  Result (*destroy_event)(EventHandle);
  Result (*record_event)(EventHandle, StreamHandle);
  Result (*query_event)(EventHandle);
  Result (*elapsed_milliseconds)(float*, EventHandle start, EventHandle end);

  Result (*load_module)(ModuleHandle*, const void* image, unsigned options, int* names, void** values);
  Result (*unload_module)(ModuleHandle);
  Result (*load_library)(LibraryHandle*, const void* image, int* names, void** values, unsigned options,
                         int* library_names, void** library_values, unsigned library_options);
  Result (*module_of_library)(ModuleHandle*, LibraryHandle);
  Result (*unload_library)(LibraryHandle);
  Result (*find_function)(FunctionHandle*, ModuleHandle, const char* name);
  Result (*set_function_attribute)(FunctionHandle, int attribute, int value);
  Result (*launch)(FunctionHandle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, StreamHandle, void** parameters,
                   void** extra);

  Result (*create_texture)(uint64_t* texture, const TextureMemory*, const TextureSampling*, const void* view);
  Result (*destroy_texture)(uint64_t texture);

  Result (*begin_capture)(StreamHandle, int mode);
  Result (*end_capture)(StreamHandle, GraphHandle*);
  Result (*instantiate_graph)(RunnableGraphHandle*, GraphHandle, unsigned long long flags);
  Result (*destroy_graph)(GraphHandle);
  Result (*destroy_runnable_graph)(RunnableGraphHandle);
  Result (*launch_graph)(RunnableGraphHandle, StreamHandle);
};

/// Loads and starts the driver. Call it once. Returns why it cannot be used, or nothing.
std::string load_driver();

/// Valid once load_driver() has succeeded.
const Driver& driver();

/// 0 if the driver does not know it.
int attribute(int device, Attribute name);

/// Such as "CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
std::string describe(Result result);

}  // namespace heddle::cuda
