#pragma once
#include <cstdint>

/// What a kernel asks for with HostService::DeviceEnqueue (OpenCL C spec, "Enqueuing Kernels"). Queues and events are
/// words that mean something only to the runtime.
namespace heddle::protocol {

inline constexpr uint64_t kNullQueue = 0;
inline constexpr uint64_t kNullEvent = ~uint64_t{0};

/// OpenCL C's ndrange_t. Unused dimensions have size 1 and offset 0. Local sizes are all 0 if none was given.
struct DeviceRange {
  uint32_t dimensions;
  uint64_t offset[3];
  uint64_t global_size[3];
  uint64_t local_size[3];
};

/// Each is named after its built-in, and the host call returns what that built-in does.
enum class DeviceOperation : uint64_t {
  GetDefaultQueue,
  EnqueueKernel,              ///< queue, value (the flags), range, waits, event_out, kernel, block, locals
  EnqueueMarker,              ///< queue, waits, event_out
  CreateUserEvent,            ///< Returns kNullEvent on failure.
  RetainEvent,                ///< event
  ReleaseEvent,               ///< event
  IsValidEvent,               ///< event
  SetUserEventStatus,         ///< event, value
  CaptureEventProfilingInfo,  ///< event, destination (of two 64-bit times)
  KernelWorkGroupSize,        ///< kernel
  KernelPreferredMultiple,    ///< kernel
  KernelSubGroupCount,        ///< kernel, range
  KernelMaxSubGroupSize,      ///< kernel, range
};

/// Every member is one 64-bit word, and zero if the operation does not use it. All but `destination` point to memory
/// that lasts only for the call.
struct DeviceRequest {
  DeviceOperation operation;
  uint64_t queue;
  uint64_t event;
  int64_t value;
  const DeviceRange* range;
  uint64_t wait_count;
  const uint64_t* wait_list;
  uint64_t* event_out;
  /// Names an internal kernel of the caller's program. Its first argument is a Buffer, the address of a copy of
  /// `block`, and the others are Local.
  const char* kernel;
  /// Starts with its size and its alignment, 32 bits each. It may point into the caller's argument block (a captured
  /// image), so that must last until the child has run.
  const void* block;
  uint64_t local_count;
  const uint64_t* local_sizes;
  uint64_t* destination;
};

}  // namespace heddle::protocol
